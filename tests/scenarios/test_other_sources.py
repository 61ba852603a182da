"""The copies that stand in for files on CodaLab and Google Drive."""

import shutil
from dataclasses import replace

import pytest

from holist import HolistError
from holist.core.instances import TEST, TRAIN, VALID
from holist.data.sources import Fetcher
from holist.scenarios.catalog import med_qa, msmarco
from holist.scenarios.catalog.entity_data_imputation import entity_data_imputation
from support.samples import entry_for, json_lines, save
from support.scripted import run
from support.shared import MIRROR, needs_mirror


@needs_mirror
def test_med_qa_s_three_copies_are_read_alike(tmp_path, monkeypatch):
    """The real test questions stand in for the others, in each copy's fields."""
    rows = json_lines(MIRROR / med_qa._COPIES[TEST].relative_path)
    monkeypatch.setitem(med_qa._COPIES, TRAIN, replace(med_qa._COPIES[TRAIN], sha256=None))
    save(tmp_path / med_qa._COPIES[TRAIN].relative_path, rows)
    renamed = [
        {"sent1": row["question"], "sent2": "", "label": "ABCD".index(row["answer_idx"])}
        | {f"ending{number}": row["options"][letter] for number, letter in enumerate("ABCD")}
        for row in rows
    ]
    save(tmp_path / med_qa._COPIES[VALID].relative_path, renamed)
    fetcher = Fetcher([tmp_path, MIRROR])
    instances = med_qa.med_qa.build().parts[0].load(fetcher)
    train, valid, test = (
        [(each.input, each.references) for each in instances if each.split == split]
        for split in (TRAIN, VALID, TEST)
    )
    assert len(test) == 1273
    assert train == valid == test
    assert "may not be HELM's" in fetcher.notes[0]


@needs_mirror
def test_trec_runs_on_another_bm25_run_says_so_and_goes_no_deeper_than_it(tmp_path, model):
    folder = entry_for("msmarco_trec").partition("path=")[2]
    archive = tmp_path / msmarco._ARCHIVE.relative_path
    archive.parent.mkdir(parents=True)
    shutil.move(shutil.make_archive("collection", "gztar", folder), archive)
    entry, mirror = "msmarco:track=trec,max_train_instances=0", f"{tmp_path}:{MIRROR}"
    (result,) = run(entry, limit=1, mirror=mirror, metrics="accuracy")
    assert any("not of HELM's" in note for note in result.notes)
    with pytest.raises(HolistError, match=r"BM25's run for MS MARCO \(trec\)"):
        run(f"{entry},valid_topk=101", mirror=mirror)


def test_ms_marco_s_missing_run_is_found_before_its_collection_is_asked_for(model):
    with pytest.raises(HolistError, match=r"(?s)BM25's run.*max_train_instances=0 runs without"):
        run("msmarco:track=regular")


def test_a_restaurant_s_empty_cell_is_spelt_as_helm_spells_it(tmp_path):
    head = "".join(f"@attribute {name} string\n" for name in ("name", "city", "type", "class"))
    file = save(tmp_path / "fz.arff", f'{head}@data\n"the pier", "salem", "", \'0\'\n')
    (part,) = entity_data_imputation.build("Restaurant", str(file)).parts
    assert [each.input for each in part.load(Fetcher())] == ["name: the pier. type:. city?"]
