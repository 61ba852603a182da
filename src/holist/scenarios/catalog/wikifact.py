from functools import partial

from holist.adapters.presets import generation
from holist.core.errors import UsageError
from holist.core.instances import TEST, TRAIN, VALID, Instance
from holist.data.formats import stream_records
from holist.data.sources import CODALAB_IS_DOWN, Fetcher, codalab
from holist.scenarios.base import Benchmark, Part, scenario
from holist.scenarios.common import SHORT_ANSWER, accepting

_PROPERTIES = dict(
    entry.split(":")
    for entry in """
    applies_to_jurisdiction:P1001 atomic_number:P1086 author:P50 award_received:P166
    basic_form_of_government:P122 capital:P36 capital_of:P1376 central_bank:P1304 composer:P86
    continent:P30 country:P17 country_of_citizenship:P27 country_of_origin:P495 creator:P170
    currency:P38 defendant:P1591 developer:P178 diplomatic_relation:P530 director:P57
    discoverer_or_inventor:P61 drug_or_therapy_used_for_treatment:P2176 educated_at:P69
    electron_configuration:P8000 employer:P108 field_of_work:P101 file_extension:P1195
    genetic_association:P2293 genre:P136 has_part:P527 head_of_government:P6 head_of_state:P35
    headquarters_location:P159 industry:P452 influenced_by:P737 instance_of:P31 instrument:P1303
    language_of_work_or_name:P407 languages_spoken_written_or_signed:P1412 laws_applied:P3014
    located_in_the_administrative_territorial_entity:P131 location:P276 location_of_discovery:P189
    location_of_formation:P740 majority_opinion_by:P5826 manufacturer:P176
    measured_physical_quantity:P111 medical_condition_treated:P2175 member_of:P463
    member_of_political_party:P102 member_of_sports_team:P54 movement:P135 named_after:P138
    native_language:P103 number_of_processor_cores:P1141 occupation:P106
    office_held_by_head_of_government:P1313 office_held_by_head_of_state:P1906 official_language:P37
    operating_system:P306 original_language_of_film_or_TV_show:P364 original_network:P449
    overrules:P4006 owned_by:P127 part_of:P361 participating_team:P1923 place_of_birth:P19
    place_of_death:P20 plaintiff:P1620 position_held:P39 position_played_on_team:P413
    programming_language:P277 recommended_unit_of_measurement:P8111 record_label:P264 religion:P140
    repealed_by:P2568 shares_border_with:P47 solved_by:P1136 statement_describes:P2384
    stock_exchange:P414 subclass_of:P279 subsidiary:P355 symptoms_and_signs:P780
    therapeutic_area:P4044 time_of_discovery_or_invention:P575 twinned_administrative_body:P190
    work_location:P937
    """.split()
)


@scenario(
    task="knowledge completion",
    domain="Wikidata",
    licence="CC0-1.0",
    citation="Liang et al. 2023, Holistic Evaluation of Language Models, after Petroni et al. 2019",
    verified="format",
    choices={"subject": list(_PROPERTIES)},
)
def wikifact(subject: str, k: int = 5, path: str = "") -> Benchmark:
    """WikiFact: the end of a sentence that states a fact, in `k` samples.

    `path` is a folder with train.jsonl, dev.jsonl and test.jsonl.
    """
    if not k:
        raise UsageError("k= is the number of samples, and must be at least 1.")
    adaptation = generation(
        input_suffix="",
        output_prefix=" ",
        samples=k,
        temperature=1.0,
        max_tokens=8,
        chat_instructions="Give only the words that complete the last sentence.",
    )
    return Benchmark([Part(partial(_load, subject, path))], adaptation, SHORT_ANSWER)


def _load(subject: str, path: str, fetcher: Fetcher) -> list[Instance]:
    instances = []
    for split, name in ((TRAIN, "train.jsonl"), (VALID, "dev.jsonl"), (TEST, "test.jsonl")):
        source = codalab("0x8c3b60eb7c6b462e822a150f194d3b35", name)
        data = fetcher.fetch("WikiFact", source, path=path, obtain=CODALAB_IS_DOWN)
        for row in stream_records(data, name):
            if row["property"] == _PROPERTIES[subject]:
                answers = (each.strip() for names in row["result_names"] for each in names)
                instances.append(Instance(row["template"], accepting(*answers), split))
    return instances
