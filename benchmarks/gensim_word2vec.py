"""gensim's fastest path, `corpus_file`, behind the C tool's flags."""

import sys

from gensim.models import Word2Vec

flags = dict(zip(sys.argv[1::2], sys.argv[2::2], strict=True))
whole = {"vector_size": "-size", "workers": "-threads", "epochs": "-iter"}
whole |= {name: f"-{name}" for name in ("window", "negative", "hs")}
model = Word2Vec(
    corpus_file=flags["-train"],
    sg=1 - int(flags["-cbow"]),
    alpha=float(flags["-alpha"]),
    sample=float(flags["-sample"]),
    **{name: int(flags[flag]) for name, flag in whole.items()},
)
model.wv.save_word2vec_format(flags["-output"], binary=True)
