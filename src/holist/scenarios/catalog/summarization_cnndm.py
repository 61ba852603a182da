from holist.core.instances import TEST, TRAIN
from holist.scenarios.base import Benchmark, scenario
from holist.scenarios.families.summaries import Articles, summarisation

_CORPUS = Articles(
    "CNN/DailyMail",
    ("abisee/cnn_dailymail", "96df5e686bee6baa90b8bee7c28b81fa3fa6223d"),
    # One of the three training files has examples enough.
    {TRAIN: "3.0.0/train-00000-of-00003.parquet", TEST: "3.0.0/test-00000-of-00001.parquet"},
    ("article", "highlights"),
)


@scenario(
    task="summarisation",
    domain="news",
    licence="the publishers' copyright",
    citation="Hermann et al. 2015, Teaching Machines to Read and Comprehend",
    verified="format",
)
def summarization_cnndm(temperature: float = 0.3, device: str = "cpu", path: str = "") -> Benchmark:
    """CNN/DailyMail: three sentences on a news article.

    `path` is a folder with two Parquet or JSON Lines files, named train* and test*, that hold an
    article and its highlights. HELM's `device` is accepted, and the fastest is used.
    """
    return summarisation(_CORPUS, "3 sentences", 128, temperature, path)
