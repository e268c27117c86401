"""Test sets in the layouts that they are published in."""

import numpy as np
import pytest

from word2vec_fast import KeyedVectors
from word2vec_fast.cli import accuracy
from word2vec_fast.formats import questions

ROWS = [("fox", "wolf", 9.5), ("#owl", "oak", 1.0), ("oak", "elm", 7.25)]


def vectors(**rows):
    return KeyedVectors.from_arrays(rows, np.array(list(rows.values()), "f"))


@pytest.mark.parametrize(
    ("header", "layout"),
    [
        ("word1\tword2\tPOS\tSimLex999\tconc(w1)\tSD(SimLex)", "{a}\t{b}\tN\t{score}\t2.7\t0.4"),
        ("", "{a}\t{b}\tV\t{score}\tSYNONYMS"),
        ("# a comment\n#another", "{a} {b} {score} 3 4"),
        ("Word 1 Word 2 Score", "{a} {b} {score}"),
        ("Word 1,Word 2,Human (mean),1,2", "{a},{b},{score},3,4"),
        ("Word1,Word2,1,2,score sd,Average Score", "{a},{b},3,4,0.5,{score}"),
        ("ID;Word 1;Word 2;PoS;rating", "{i}7;{a};{b};nouns;{score}"),
        ("score,word2,word1", "{score},{b},{a}"),
        ("", "{a}\t{b}\t{score:E}\t1"),
        ("# from\n# word1\tword2\tconc\tscore", "{a}\t{b}\t1\t{score}"),
        ("a,b,n_ratings,mean_freq,similarity,n_meanings", "{a},{b},1,2,{score},3"),
        ("id left right rating1 rating2 final", "{i}{i}5 {a} {b} 1 2 {score}"),
        (",first,second,value", "{i},{a},{b},{score}"),
        ("\t0\t1\t2", "{i}\t{a}\t{b}\t{score}"),
        ("", "{i}\t{a}\t{b}\t{score}"),
        ("a\tb\tnote\tc", "{a}\t{b}\t\t{score}\t"),
    ],
)
def test_the_score_is_found(file_of, header, layout):
    lines = [layout.format(i=i, a=a, b=b, score=score) for i, (a, b, score) in enumerate(ROWS)]
    path = file_of("\n".join([header, *lines]))
    assert questions.read_word_pairs(path) == ROWS and not questions.is_analogy_set(path)


def test_the_score_can_be_chosen(file_of):
    path = file_of("a,b,similarity,association\nfox,wolf,9,2\nfox,oak,1,3\n")
    for column in ("association", 3):
        assert [row[2] for row in questions.read_word_pairs(path, score_column=column)] == [2, 3]
    with pytest.raises(ValueError, match="score_column must be a title in"):
        questions.read_word_pairs(path, score_column="score")


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("fox,wolf,9,5\nfox,oak,1,25\n", 1),
        ("fox,wolf,9\nfox,elm,2\nfox,oak,1,25\n", 3),
        ("a,b,score\nfox,wolf,9,5\n", 2),
        ("fox\twolf\t9,5\t3\nfox\toak\t1,25\t4\n", 1),
        ("fox\twolf\t\t3\nfox\toak\t1\t4\nfox\telm\t2\t4\n", 1),
        ("fox wolf 9\nfox oak 1\nroad route 66 8\nfox elm 2\n", 3),
    ],
)
def test_another_number_is_never_taken_for_the_score(file_of, content, line):
    with pytest.raises(ValueError, match=f"line {line}: expected two words and a score"):
        questions.read_word_pairs(file_of(content))


def test_analogies_need_no_section_and_take_hashtags(file_of, run, golden):
    path = file_of("# one two three\n#a #b c d\n#by hand\nc d #a #b\n")
    assert questions.read_analogies(path) == [
        ("", [["#a", "#b", "c", "d"], ["c", "d", "#a", "#b"]])
    ]
    assert questions.is_analogy_set(path) and questions.is_analogy_set(file_of("1 2 3 4\n"))
    assert b"(1 / 1)" in run(accuracy.main, golden / "vectors.bin", stdin=b"he man she boy\n")[1]


def test_odd_words_and_raters(file_of):
    assert questions.read_analogies(file_of(":smile: :cry: glad sad"))[0].questions
    assert questions.read_word_pairs(file_of('"\tquote\t5\n')) == [('"', "quote", 5)]
    with pytest.warns(UserWarning, match="'r1' is one of several"):
        questions.read_word_pairs(file_of("a,b,r1,r2\nfox,owl,1,2\n"))


def test_an_exact_match_beats_a_folded_one(file_of):
    kv = vectors(Turkey=[1, 0, 0], turkey=[0, 1, 0], greece=[1, 0.1, 0], hen=[0.2, 1, 0])
    pairs = file_of("turkey hen 8\nturkey greece 1\nTurkey Greece 9\nTURKEY HEN 2\n")
    assert kv.evaluate_word_pairs(pairs)[1][0] == pytest.approx(1)


def test_analogies_tell_words_that_fold_alike(file_of):
    kv = vectors(a=[1, 0, 0], b=[1, 1, 0], sinir=[0, 0, 1], sınır=[0, 1, 1], A=[0, -1, 0])
    for question, score in [("a b sinir sınır", 1), ("a b A sınır", 0), ("b a sınır sinir", 1)]:
        assert kv.evaluate_word_analogies(file_of(question))[0] == score
    kv = vectors(polish=[1, 0, 0], Polish=[1, 1, 0], china=[0, 0, 1], China=[0, 1, 1], b=[1, 0, 1])
    assert kv.evaluate_word_analogies(file_of("polish Polish china China"))[0] == 1
