include "_inner.pyx"
