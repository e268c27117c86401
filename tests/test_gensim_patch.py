"""`patch_gensim`, in processes of their own because it cannot be undone."""

import importlib.util

import pytest
from support import run_python

pytest.importorskip("gensim")
pytestmark = pytest.mark.peers


def test_names_become_ours_and_the_rest_of_gensim_works(tmp_path):
    patched = """
        import pickle, gensim, word2vec_fast as ours
        from gensim.models.doc2vec import Doc2Vec, TaggedDocument
        from gensim.test.utils import common_texts
        documents = [TaggedDocument(words, [i]) for i, words in enumerate(common_texts)]
        Doc2Vec(documents, min_count=1).save("before")
        ours.patch_gensim()
        ours.patch_gensim()

        from gensim.models import FastText, KeyedVectors, Word2Vec
        from gensim.models.word2vec import *
        import gensim.models.keyedvectors
        assert Word2Vec is gensim.models.word2vec.Word2Vec is ours.Word2Vec
        assert KeyedVectors is gensim.models.keyedvectors.KeyedVectors is ours.KeyedVectors
        assert FastText is gensim.models.fasttext.FastText is ours.FastText
        assert LineSentence is ours.LineSentence

        model = Doc2Vec(documents, min_count=1)
        model.save("after")
        pickled = pickle.loads(pickle.dumps(model))
        for each in (Doc2Vec.load("before"), Doc2Vec.load("after"), pickled):
            assert len(each.dv.most_similar([each.infer_vector(["human"])])) == 9
        from gensim.similarities import WordEmbeddingSimilarityIndex
        index = WordEmbeddingSimilarityIndex(Word2Vec(common_texts, min_count=1).wv)
        assert list(index.most_similar("human"))
    """
    unpatched = "import gensim; assert len(gensim.models.Doc2Vec.load('after').dv) == 9"
    for code in (patched, unpatched):
        result = run_python(code, cwd=tmp_path)
        assert result.returncode == 0, result.stderr


@pytest.mark.skipif(not importlib.util.find_spec("node2vec"), reason="node2vec is not installed")
def test_node2vec_finds_the_two_karate_clubs():
    result = run_python(
        """
        import networkx, word2vec_fast
        word2vec_fast.patch_gensim()
        from node2vec import Node2Vec
        from node2vec.edges import HadamardEmbedder
        graph = networkx.karate_club_graph()
        walker = Node2Vec(graph, dimensions=16, walk_length=20, num_walks=50, quiet=True, seed=1)
        model = walker.fit(window=5, min_count=1, batch_words=4)
        assert type(model) is word2vec_fast.Word2Vec
        assert len(HadamardEmbedder(model.wv, quiet=True).as_keyed_vectors()) == 34 * 35 // 2
        club = {str(node): data["club"] for node, data in graph.nodes(data=True)}
        print(sum(club[n] == club[model.wv.most_similar(n)[0][0]] for n in club))
        """
    )
    assert result.returncode == 0, result.stderr
    assert int(result.stdout) >= 29


def test_a_subclass_with_its_own_ngrams_is_followed():
    result = run_python(
        """
        import pickle, numpy as np, word2vec_fast
        word2vec_fast.patch_gensim()
        from gensim.models.fasttext import FastText, FastTextKeyedVectors

        class ByLength(FastTextKeyedVectors):
            def recalc_char_ngram_buckets(self):
                self.buckets_word = [np.array([len(key)]) for key in self.index_to_key]

        model = FastText(vector_size=4, bucket=9, sample=0)
        model.wv = ByLength(4, 0, 0, 9)
        model.build_vocab(text := [["a", "bb", "cc"]] * 99)
        start = model.wv.vectors_ngrams.copy()
        model.train(text)
        kv = pickle.loads(pickle.dumps(model)).wv
        assert (kv.vectors_ngrams != start).any(axis=1).nonzero()[0].tolist() == [1, 2]
        assert (kv["zz"] == kv.vectors_ngrams[2]).all()
        """
    )
    assert result.returncode == 0, result.stderr
