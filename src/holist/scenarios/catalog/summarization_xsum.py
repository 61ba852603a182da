from holist.core.instances import TEST, TRAIN
from holist.scenarios.base import Benchmark, scenario
from holist.scenarios.families.summaries import Articles, summarisation

_CORPUS = Articles(
    "XSum",
    ("EdinburghNLP/xsum", "7d4d486c2f8ef850b1a11aead99b894ff3dd7da9"),
    {split: f"data/{split}-00000-of-00001.parquet" for split in (TRAIN, TEST)},
    ("document", "summary"),
)
about_xsum = scenario(
    task="summarisation",
    domain="BBC news",
    licence="the BBC's copyright",
    citation="Narayan et al. 2018, Don't Give Me the Details, Just the Summary!",
    verified="sample",
)


@about_xsum
def summarization_xsum(temperature: float = 0.3, device: str = "cpu", path: str = "") -> Benchmark:
    """XSum: one sentence on a news article.

    `path` is a folder with two Parquet or JSON Lines files, named train* and test*, that hold a
    document and its summary. HELM's `device` is accepted, and the fastest is used.
    """
    return summarisation(_CORPUS, "1 sentence", 64, temperature, path)
