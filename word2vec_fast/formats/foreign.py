"""Telling a user what a file is, when it is not what was asked for."""

FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")


def is_native(head: bytes) -> bool:
    return head[4:10] == b'\0\0\0\0{"'


def is_fasttext(head: bytes) -> bool:
    """Files from before 2017 have no magic number, and start with twelve small integers."""
    is_old = len(head) > 60 and head[3:36:4] == bytes(9) and head[24] in (1, 2, 3)
    return head.startswith(FASTTEXT_MAGIC) or (is_old and not is_native(head))


def unexpected(name: str, head: bytes, wanted: str, advice: str = "") -> ValueError:
    if head.startswith(b"\x80") and b"gensim" in head[:200]:
        advice = (
            "it is a gensim pickle, and loading one can run any code. If you trust it, export it: "
            f'python -c "import gensim; m = gensim.utils.SaveLoad.load({name!r}); '
            "getattr(m, 'wv', m).save_word2vec_format('vectors.bin', binary=True)\""
        )
    elif head[:2] in (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"):
        advice = "it is a pickle, which is never loaded"
    elif is_fasttext(head):
        advice = "it is a fastText model: use load_facebook_vectors"
    start = f"line 1 starts with {head[:60]!r}" if head else "it is empty"
    return ValueError(f"{name} is not {wanted} ({start})" + (f"; {advice}" if advice else ""))
