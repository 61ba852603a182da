"""Unicode is never misread, and the encodings that spreadsheets save are recognised."""

import random
from pathlib import Path

import pytest

import holist
from holist.core.progress import SILENT
from holist.data.corpus import Corpus
from holist.data.encodings import find_encoding, read_text_file
from holist.data.tables.reader import read_table
from holist.data.tables.table import Reading

ENGLISH = ["The lamp arrived broken", "Please close my account", "I forgot my password again"]
LOOKALIKES = ["+AGE-", "~{<:Ky~}", "\x1b$B", "\x1b[1m", '<meta charset="koi8-r">', "\x07"]
"""ASCII that could pass for another encoding, or for a binary file."""
SCRIPTS = [(0x80, 0x17F), (0x370, 0x6FF), (0x2000, 0x27FF), (0x3040, 0x9FFF), (0x1F300, 0x1F6FF)]


def saved(text, encoding="utf-8"):
    Path("file").write_bytes(text.encode(encoding))
    return Path("file")


def random_text(seed):
    chance = random.Random(seed)
    pieces = chance.choices([*ENGLISH, *LOOKALIKES, "\n", ","], k=chance.choice([0, 1, 5, 3000]))
    for _ in range(chance.choice([0, 1, 1, 2, 500])):
        character = chr(chance.randint(*chance.choice(SCRIPTS)))
        pieces.insert(chance.randint(0, len(pieces)), character)
    return "".join(pieces)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode_is_never_misread(encoding):
    for seed in range(400):
        text = random_text(seed)
        path = saved(text, encoding)
        assert path.read_bytes().decode(find_encoding(path)) == text, seed


@pytest.mark.parametrize("filler", ["plain words\n", "all on one line "])
def test_a_lone_accent_is_found_wherever_it_lies(filler):
    plain = filler * 200_000
    # Around each place at which the file is cut while it is sampled, and at the very end.
    for length in [*range(60, 130), *range(16_445, 16_449), len(plain)]:
        assert find_encoding(saved(plain[:length] + "€")) == "utf-8"


@pytest.mark.parametrize("english_rows", [0, 200, 20_000])
@pytest.mark.parametrize(
    ("encoding", "rows"),
    [
        ("cp1250", ["Děkuji za rychlou odpověď", "Zboží přišlo poškozené", "Chci vrátit peníze"]),
        ("cp1250", ["Proszę o zwrot pieniędzy", "Hasło nie działa", "Zamówiłem inną książkę"]),
        ("cp1251", ["Мой заказ не пришёл, помогите пожалуйста вернуть деньги за него"]),
        ("cp932", ["注文した商品がまだ届いていません。返金をお願いします。"]),
        ("cp1252", ["Die Größe ist falsch, und die Gebühr von 5 € wurde doppelt abgebucht"]),
        ("cp1252", ["You took £40 from my card"]),
    ],
)
def test_a_legacy_encoding_is_recognised_even_after_much_english(encoding, rows, english_rows):
    english = random.Random(0).choices(ENGLISH, k=english_rows)
    text = "text,label\r\n" + "".join(f"{row},x\r\n" for row in english + rows)
    assert find_encoding(saved(text, encoding)) == encoding


@pytest.mark.parametrize("encoding", ["cp932", "euc_jp", "gb18030", "big5", "cp949"])
def test_sampling_a_long_file_does_not_spoil_its_two_byte_characters(encoding):
    sentence = {
        "gb18030": "我的订单还没有到",
        "big5": "我的訂單還沒有到",
        "cp949": "상품이 아직 안 왔어요",
    }.get(encoding, "商品がまだ届いていません")
    for shift in range(4):
        text = "x" * shift + "".join(f"{sentence},{n}\n" for n in range(3000))
        path = saved(text, encoding)
        assert path.read_bytes().decode(find_encoding(path)) == text


def test_pounds_throughout_are_not_taken_for_polish():
    rows = [f"{ENGLISH[n % 3]} and it cost £{n},refund\n" for n in range(200)]
    assert find_encoding(saved("".join(rows), "cp1252")) == "cp1252"


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_the_candidates_can_be_limited(encoding):
    text = "Très naïve, señor ¤\n"
    assert read_text_file(saved(text, encoding), among=("utf-8", "latin-1")) == text


def test_nothing_is_guessed_where_the_guess_could_not_be_shown():
    with pytest.raises(UnicodeDecodeError):
        read_text_file(saved("un café noir", "cp1252"))


def test_a_corpus_says_what_it_guessed():
    text = "Мой заказ не пришёл, помогите пожалуйста\n"
    corpus = Corpus([saved(text, "cp1251")])
    assert "".join(passage.text for passage in corpus.passages(SILENT)) == text
    assert "cp1251" in corpus.notes[0]


@pytest.mark.parametrize("good", ["Мой заказ не пришёл", "注文が届かない", "It’s late", "Genève"])
@pytest.mark.parametrize("bad", [b"it\x92s\n", b"caf\xe9 noir\n", "истори".encode()[:-1]])
def test_a_bad_byte_spoils_nothing_else_in_a_corpus(good, bad):
    Path("file").write_bytes(f"{good}\n".encode() * 3 + bad)
    passages = Corpus([Path("file")]).passages(SILENT)
    assert [each.text for each in passages][:3] == [f"{good}\n"] * 3


@pytest.mark.parametrize("answer", ["déjà", "пришёл", "lost \ufffd"])
def test_a_table_with_a_bad_byte_is_refused_with_its_line(answer):
    Path("a.csv").write_bytes(
        f"question,answer\nOù?,Genève\nEt?,{answer}\n".encode() + b"it\x92s,x"
    )
    with pytest.raises(holist.HolistError, match="line 4: a character is not valid utf-8"):
        read_table(Path("a.csv"), Reading())


def test_a_name_in_two_encodings_is_not_rated_as_two_models():
    vote = "Zéphyr,Gemma,model_a\n"
    votes = f"model_a,model_b,winner\n{vote * 5}".encode() + vote.encode("cp1252") * 2
    Path("votes.csv").write_bytes(votes)
    with pytest.raises(holist.HolistError, match="line 7: a character is not valid utf-8"):
        holist.arena("votes.csv")
