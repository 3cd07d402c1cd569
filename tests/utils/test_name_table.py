import pytest

from kerasocr import InputError
from kerasocr.decoding import Lexicon
from kerasocr.utils.name_table import Entry, read_names

NAMES = ["Boston", "Washington, D.C."]


@pytest.fixture
def save(tmp_path):
    def save(text, name="names.csv"):
        (tmp_path / name).write_text(text, "utf-8", newline="")
        return tmp_path / name

    return save


@pytest.mark.parametrize("name", ["names.csv", "names.txt"])
@pytest.mark.parametrize(
    "text",
    [
        'id,name,state\n1,Boston,MA\n2,"Washington, D.C.",DC\n',
        "\ufeffState;Place Name\r\nMA;Boston\r\n;\r\nDC;Washington, D.C.\r\n",
        'My places\n\nkind\tNAME\ncity\tBoston\ncity\t"Washington, D.C."',
        "feature_id|feature_name|state_name\n1|Boston|Massachusetts\n2|Washington, D.C.|\n",
        '番号,地名（英語）,よみ\n1,Boston,ぼすとん\n2,"Washington, D.C.",わしんとん\n',
        '1,Boston,42.4\n2,"Washington, D.C.",38.9\n',
        "Boston\nWashington, D.C.\n",
        'Boston\n"Washington, D.C."\n',
    ],
)
def test_the_names_are_found(save, text, name):
    assert [entry.name for entry in read_names(save(text, name))] == NAMES


@pytest.mark.parametrize(
    ("lines", "name"),
    [
        (["Smith, John", "Lee, Ann"], "names.csv"),
        (["Smith,John", "Lee,Ann"], "names.txt"),
        (["Lee, Ann", "Place, John", "Town, Mary"], "names.txt"),
        (['"Old Mill', "Boston", "Name"], "names.txt"),
        (["Boston, 1890", "Salem", "Lynn, 1902"], "names.txt"),
    ],
)
def test_a_plain_list_keeps_its_lines_whole(save, lines, name):
    assert [entry.name for entry in read_names(save("\n".join(lines), name))] == lines


def test_ids_and_coordinates_come_with_their_names(save):
    table = save("経度,緯度,名称,ID\n139.69,35.69,東京,a1\n\n,,桑名\n")
    assert read_names(table) == [Entry(2, "東京", "a1", "35.69", "139.69"), Entry(4, "桑名")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("old_name,new_name\nEdo,Tokyo\n", 'line 1: .*"old_name" or "new_name"'),
        ("Boston,Suffolk\nSalem,Essex\n", "which column"),
        ("name,state\nWashington, D.C.,DC\n", "line 2: has more cells"),
        ('name,state\nLynn,MA\nSalem,MA\n"Boston,MA\nTroy,NY\n', "line 4: a quote"),
    ],
)
def test_a_doubtful_table_is_refused(save, text, message):
    with pytest.raises(InputError, match=message):
        read_names(save(text))


def test_a_lexicon_holds_only_the_name_column(save):
    lexicon = Lexicon.load(save("id,name,county\n1,Boston,Suffolk\n2,Great Neck,Nassau\n"))
    words = "Boston", "Great", "Neck", "Suffolk", "name", "1"
    assert [word for word in words if word in lexicon] == ["Boston", "Great", "Neck"]
