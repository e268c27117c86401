"""Telling a user what a file is, when it is not what was asked for."""

FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")


def is_native(head: bytes) -> bool:
    return head[4:10] == b'\0\0\0\0{"'


def is_pickle(head: bytes) -> bool:
    return head[:1] == b"\x80" and b"\2" <= head[1:2] <= b"\5" and not is_native(head)


def is_fasttext(head: bytes) -> bool:
    """Files from before 2017 have no magic number, and start with twelve small integers."""
    is_old = len(head) > 60 and head[3:36:4] == bytes(9) and head[24] in (1, 2, 3)
    return head.startswith(FASTTEXT_MAGIC) or (is_old and not is_native(head))


def unexpected(name: str, head: bytes, wanted: str, advice: str = "") -> ValueError:
    if is_pickle(head):
        advice = "it is a pickle: if gensim saved it, use KeyedVectors.load or load_vectors"
    elif is_fasttext(head):
        advice = "it is a fastText model: use load_facebook_vectors"
    start = f"line 1 starts with {head[:60]!r}" if head else "it is empty"
    return ValueError(f"{name} is not {wanted} ({start})" + (f"; {advice}" if advice else ""))
