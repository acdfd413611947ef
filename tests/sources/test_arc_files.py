import gzip
import io
from unittest.mock import patch

import igraph
import networkx as nx
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flockmap.domain.errors import InputError
from flockmap.sources.files import open_file
from flockmap.sources.formats import edge_list
from flockmap.sources.formats.edge_blocks import BLOCK_BYTES
from tests.support.archives import counts, saved, workbook

LONG_ID = "1231600000000000001"
ARCS = [(LONG_ID, "2", 1.5), ("2", "3", 1250.0), ("3", LONG_ID, 0.25)]


def read_arcs(folder, content, columns=None):
    file = open_file(saved(folder, content), columns)
    return file.frame().rows(), file


def parquet(**columns):
    content = io.BytesIO()
    pl.DataFrame(columns).write_parquet(content)
    return content.getvalue()


SPELLINGS = {
    name: text.replace("ID", LONG_ID)
    for name, text in {
        "clean": "source,target,weight\nID,2,1.5\n2,3,1250\n3,ID,0.25\n",
        "no header": "ID,2,1.5\n2,3,1250\n3,ID,0.25",
        "Excel in Spain": "\ufeffMi red;;\r\n;;\r\nSOURCE;Target;Weight\r\n"
        "ID;2;1,5\r\n2;3;1.250\r\n3;ID;0,25\r\n;;\r\n",
        "decimal commas, no header": "ID;2;1,5\n2;3;1250\n3;ID;0,25\n",
        "tabs and decimal commas": "source\ttarget\tweight\nID\t2\t1,5\n2\t3\t1.250\n3\tID\t0,25\n",
        "separator line": "sep=;\nsource;target;weight\nID;2;1.5\n2;3;1250\n3;ID;0.25\n",
        "typed": 'Retweets, May\n\n source , target , weight \nID , 2, 1.5\n\n"2" , 3, "1,250"\n3,ID,.25,\n',
        "R": '"","from","to","n"\n"1","ID","2",1.5\n"2","2","3",1250\n"3","3","ID",0.25\n',
        "pandas floats": "source,target,weight\nID,2.0,1.5\n2.0,3.0,1250.0\n3.0,ID,0.25\n",
        "kept as text": 'source,target,weight\n\'ID,2,1.5\n2,3,1250\n3,="ID",0.25\n',
        "other order": "weight|Target Id|Source Id\n1.5|2|ID\n1250|3|2\n0.25|ID|3\n",
        "other words": "fan,idol,weight\nID,2,1.5\n2,3,1250\n3,ID,0.25\n",
        "lined up": "source\t\t\ttarget\tweight\nID\t2\t1.5\n2\t\t\t3\t1250\n3\t\t\tID\t\t0.25\n",
        "lined up, no header": "ID\t2\t1.5\n2\t\t\t3\t1250\n3\t\t\tID\t0.25\n",
        "row numbers": ",fan,idol,weight\n0,ID,2,1.5\n1,2,3,1250\n2,3,ID,0.25\n",
        "old Mac": "source,target,weight\rID,2,1.5\r2,3,1250\r3,ID,0.25\r",
        "SNAP": "# Directed graph, small\n# FromNodeId\tToNodeId\nID\t2\t1.5\n2\t3\t1250\n3 ID 0.25\n",
        "whitespace": "% a comment\n ID   2 1.5 # first\n#2 9 1\n2 3 1250\n3 ID 0.25\n",
    }.items()
} | {
    "parquet": parquet(source=[int(LONG_ID), 2, 3], target=["2", "3", LONG_ID], weight=[1.5, 1250, 0.25]),
    "xlsx": workbook(
        Cover=[["Notes"]],
        Arcs=[["Title"], [], ["Source", "Target", "Weight"], ARCS[0], [2, 3, 1250], ARCS[2]],
    ),
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_gives_the_same_arcs(tmp_path, name, pack):
    content = SPELLINGS[name]
    arcs, file = read_arcs(tmp_path, pack(content.encode() if isinstance(content, str) else content))
    assert arcs == ARCS
    assert counts(file.tally) == (3, 3, 0, 0)
    assert file.directed


@pytest.mark.parametrize(
    "arcs",
    [
        [("NA", "007"), ("007", "7"), ("null", "NA")],
        [("user1", "user2"), ("user3", "user4")],
        [("a", "b"), ("u", "v"), ("v", "target")],
        [("#tea", "#cake"), ("#cake", "#jam")],
        [("Ann Lee", "Bob Ray"), ("Bob Ray", "José")],
        [("1", "2")],
    ],
)
@pytest.mark.parametrize("header", ["", "source,target\n"])
def test_names_stay_as_they_are(tmp_path, header, arcs):
    assert read_arcs(tmp_path, header + "".join(f"{a},{b}\n" for a, b in arcs))[0] == arcs


def test_handles_ignore_case_and_the_at_sign(tmp_path):
    arcs, _ = read_arcs(tmp_path, "source,target\n@Ann,BOB\nann,NA\nbob,https://x.com/ANN\n")
    assert arcs == [("ann", "bob"), ("ann", "NA"), ("bob", "ann")]


def test_an_account_known_by_id_in_one_row_and_by_handle_in_another_is_one(tmp_path):
    content = "user_from_id,user_from_name,user_to_id,user_to_name\n1,Ann,2,Bob\n2,Bob,,ANN\n"
    arcs, file = read_arcs(tmp_path, content)
    assert (arcs, file.handles) == ([("1", "2"), ("2", "1")], {"1": "Ann", "2": "Bob"})


def test_every_bad_row_is_counted_with_its_line(tmp_path):
    rows = [
        "1,2,1",
        "1.2316E+18,2,1",
        "1,-1,1",
        "1",
        "1,2,3,4",
        "1,2,many",
        "1,2,0",
        "source,target,weight",
        "2,3,",
    ]
    arcs, file = read_arcs(tmp_path, "source,target,weight\n" + "\n".join(rows))
    assert arcs == [("1", "2", 1), ("2", "3", 1)]
    assert counts(file.tally) == (9, 2, 5, 2)
    assert sorted(line for reason in file.tally.reasons for line in reason.lines) == list(range(3, 11))


@pytest.mark.parametrize(
    "content",
    [
        workbook(Arcs=[["source", "target"], [1, 2], [float(LONG_ID), 2]]),
        parquet(source=[1.0, float(LONG_ID)], target=[2, 2]),
        "source;target\n1;2\n1,2316E+18;2\n",
        "source,target\n1,2\n1231600000000000000.0,2\n",
    ],
    ids=["xlsx", "parquet", "scientific", "float"],
)
def test_an_id_that_went_through_a_float_is_reported(tmp_path, content):
    arcs, file = read_arcs(tmp_path, content)
    assert arcs == [("1", "2")]
    assert "lost its digits" in file.tally.summary()
    assert file.tally.reasons[0].lines == [3]


@pytest.mark.parametrize("weight", ["NaN", "inf", "-1", "-0.5", "1e999"])
@pytest.mark.parametrize("header", ["source,target,weight", "# no header"])
def test_an_impossible_weight_is_refused_with_its_line(tmp_path, header, weight):
    with pytest.raises(InputError, match=f"Line 3 .* weight {weight}"):
        read_arcs(tmp_path, f"{header}\n1,2,1\n2,3,{weight}\n")


@pytest.mark.parametrize("weight", ["1,250", "1.250"])
def test_an_ambiguous_weight_is_refused(tmp_path, weight):
    with pytest.raises(InputError, match=f"{weight} on line 3"):
        read_arcs(tmp_path, f"source;target;weight\n1;2;1\n2;3;{weight}\n")


@pytest.mark.parametrize(
    "content", ["1 2 1341100972 RT\n", "source,target,year\n1,2,2020\n", "a,b,year\n1,2,2020\n"]
)
def test_times_are_not_weights(tmp_path, content):
    assert read_arcs(tmp_path, content)[0] == [("1", "2")]


def test_columns_can_be_named(tmp_path):
    content = "source,target,times\n1,2,5\n"
    assert read_arcs(tmp_path, content, {"source": "target", "target": "source"})[0] == [("2", "1")]
    assert read_arcs(tmp_path, content, {"weight": "times"})[0] == [("1", "2", 5)]


def test_gephi_types_decide_the_direction(tmp_path):
    content = "Source,Target,Type,Id\n1,2,Undirected,0\n"
    assert not read_arcs(tmp_path, content)[1].directed
    arcs, file = read_arcs(tmp_path, content + "2,3,Directed,1\n")
    assert (sorted(arcs), file.directed, file.tally.read) == ([("1", "2"), ("2", "1"), ("2", "3")], True, 2)


@pytest.mark.parametrize(
    ("content", "arc", "relation"),
    [
        ("id,screen_name,friend_id\n1,ann,2\n", ("1", "2"), "follows"),
        ("who,follower_id\n1,2\n", ("2", "1"), "follows"),
        ("follower_id,followed_id\n1,2\n", ("1", "2"), "follows"),
        ("uri,user_did,reposting_user_did\nat://x,did:a,did:b\n", ("did:b", "did:a"), "retweets"),
    ],
)
def test_follow_and_repost_lists_run_from_the_actor(tmp_path, content, arc, relation):
    arcs, file = read_arcs(tmp_path, content)
    assert (arcs, file.relation) == ([arc], relation)


def test_a_fault_far_into_a_file_loses_and_repeats_nothing(tmp_path):
    size = BLOCK_BYTES // 40 + 1000
    rows = "".join(f"{10**18 + n},{LONG_ID}\n" for n in range(size))
    file = open_file(saved(tmp_path, f"source,target\n{rows}bad\n1,2\n"))
    batches = list(file.batches())
    assert len(batches) > 1
    assert pl.concat(batches)["source"].n_unique() == sum(map(len, batches)) == size + 1
    assert file.tally.reasons[0].lines == [size + 2]


def test_a_truncated_gzip_costs_only_its_tail(tmp_path):
    packed = gzip.compress("".join(f"{n},{n + 1}\n" for n in range(20_000)).encode())
    arcs, file = read_arcs(tmp_path, packed[:-2000])
    assert len(arcs) > 18_000
    assert arcs == [(str(n), str(n + 1)) for n in range(len(arcs))]
    assert file.tally.damaged == 1


CELLS = st.text("012eE+-._@aBé日Ａ' \"#\r", max_size=5)
WEIGHTS = st.sampled_from(["1", "2.5", "2,5", "1e2", "", " 3", "0", "0,250", "1.250"])


@given(st.lists(st.tuples(CELLS, CELLS, WEIGHTS) | st.tuples(CELLS), max_size=3), st.sampled_from(",;\t"))
def test_the_fast_and_the_careful_reader_agree(tmp_path_factory, rows, delimiter):
    rows = [("source", "target", "weight"), *[("1", "2", "1")] * 4, *rows, ("2", "3", "1")]

    def outcome():
        content = "".join(delimiter.join(row) + "\n" for row in rows)
        try:
            arcs, file = read_arcs(tmp_path_factory.getbasetemp(), content)
        except InputError as error:
            return str(error)
        return arcs, counts(file.tally), file.tally.reasons

    with patch.object(edge_list, "blocks_of", return_value=[None]):
        careful = outcome()
    assert outcome() == careful


@pytest.mark.parametrize("write", [nx.write_gexf, nx.write_graphml, nx.write_gml, nx.write_edgelist])
def test_files_written_by_networkx_read_back(tmp_path, write):
    arcs = [(LONG_ID, "a&<é", 1.5), (LONG_ID, "a&<é", 2.0), ("a&<é", "007", 1.0)]
    graph = nx.MultiDiGraph()
    graph.add_weighted_edges_from(arcs)
    write(graph, tmp_path / "graph.gz")
    file = open_file(tmp_path / "graph.gz")
    assert (file.frame().rows(), file.directed) == (arcs, True)


@pytest.mark.parametrize("format", ["graphml", "gml"])
def test_files_written_by_igraph_keep_their_names(tmp_path, format):
    igraph.Graph.TupleList([("ann", "bob"), ("bob", "cat")]).write(str(tmp_path / "graph"), format)
    file = open_file(tmp_path / "graph")
    assert set(map(frozenset, file.frame().rows())) == {frozenset(("ann", "bob")), frozenset(("bob", "cat"))}
    assert not file.directed


GEXF = """<gexf><graph defaultedgetype="directed">
<nodes><node id="11" label="@Ann"/><node id="12" label="Bob Ray"/></nodes>
<edges><edge source="11" target="12" weight="2"/>
<edge source="11"/>
<edge source="12" target="13" type="mutual"/>
<edge source="12" tar"""


def test_a_cut_off_gexf_keeps_the_edges_and_handles_before_the_cut(tmp_path):
    arcs, file = read_arcs(tmp_path, GEXF)
    assert arcs == [("11", "12", 2), ("12", "13", 1), ("13", "12", 1)]
    assert file.handles == {"11": "Ann"}
    assert [reason.lines for reason in file.tally.reasons] == [[4], [6]]


def test_gml_may_have_comments_and_strings_of_several_lines(tmp_path):
    content = '# mine\nCreator "me"\ngraph\n[ comment "a ]\n# b"\n'
    content += "edge [ source 1 target 2 value 3 ]\nedge [ source 2"
    arcs, file = read_arcs(tmp_path, content)
    assert (arcs, file.directed, file.tally.damaged) == ([("1", "2", 3)], False, 1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('<!DOCTYPE gexf [<!ENTITY a "aaaa">]><gexf></gexf>', "declares XML entities"),
        ("<graphml>" + "<graph>" * 200, "nested over 100"),
        ("graph [" + "a [" * 200, "nested over 100"),
        ("graph [ node [ id 1 ] ]", "no usable arcs"),
        (GEXF.replace('"2"', '"-2"'), "Line 3 .* weight -2"),
    ],
    ids=["entities", "deep XML", "deep GML", "no edges", "negative"],
)
def test_an_unusable_graph_file_is_refused(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read_arcs(tmp_path, content)


def test_an_empty_cell_between_tabs_is_not_closed_up(tmp_path):
    arcs, file = read_arcs(tmp_path, "source\ttarget\tweight\n1\t2\t3\n1\t\t4\n")
    assert (arcs, counts(file.tally)) == ([("1", "2", 3)], (2, 1, 1, 0))


def test_the_row_numbers_of_pandas_are_not_accounts(tmp_path):
    assert read_arcs(tmp_path, ",0,1\n0,0,1\n1,ann,1\n")[0] == [("0", "1"), ("ann", "1")]


@pytest.mark.parametrize("again", ["Source,Target", "\ufeffSOURCE , target"])
def test_the_header_of_a_joined_file_is_no_arc_in_any_case(tmp_path, again):
    arcs, file = read_arcs(tmp_path, f"source,target\na,b\n{again}\nb,c\n")
    assert (arcs, counts(file.tally)) == ([("a", "b"), ("b", "c")], (3, 2, 0, 1))


def test_an_empty_column_beside_row_numbers_is_not_closed_up(tmp_path):
    assert read_arcs(tmp_path, "\tsource\ttarget\tnote\tweight\n0\ta\tb\t\t2\n")[0] == [("a", "b", 2)]
