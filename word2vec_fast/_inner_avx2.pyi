from word2vec_fast._inner import *  # noqa: F403
