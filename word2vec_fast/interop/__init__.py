"""All that exists for the sake of gensim and of programs that were written for it."""
