"""The `word2phrase` command."""

from word2vec_fast.cli import flags
from word2vec_fast.cli.console import command
from word2vec_fast.cli.flags import Flag, path
from word2vec_fast.models.word2phrase import PhrasedText
from word2vec_fast.options import checked_integer, checked_real
from word2vec_fast.system import outputs

FLAGS = [
    Flag("-train", path, None, "the corpus: a file (plain or compressed), a pipe or a folder"),
    Flag("-output", path, None, "where to write the text with its phrases joined"),
    Flag("-min-count", int, 5, "ignore words and pairs rarer than this"),
    Flag("-threshold", float, 100, "the score that a phrase must exceed; higher means fewer"),
    Flag("-debug", int, 2, "0 is quiet, 1 prints sizes, 2 also progress"),
]
MILLION = 1_000_000


@command("word2phrase")
def main(arguments: list[str]) -> None:
    if flags.wants_help(arguments):
        example = "word2phrase -train corpus.txt -output phrases.txt -threshold 200"
        print(flags.usage("word2phrase: join frequent word pairs, as in new_york", FLAGS, example))
        return
    values = flags.parse(arguments, FLAGS)
    min_count = checked_integer("-min-count", values["-min-count"], 0)
    threshold = checked_real("-threshold", values["-threshold"], 0)
    debug = values["-debug"]
    print(f"Starting training using file {values['-train'] or ''}", flush=True)
    corpus = flags.corpus_files(values["-train"])
    if values["-output"] is None:
        raise ValueError("-output is needed")
    flags.check_outputs(values, ["-output"], corpus)

    phrased = PhrasedText(corpus)
    n_entries, n_words = phrased.counts.n_entries, phrased.counts.tally.n_words
    if not n_words:
        raise ValueError(f"{values['-train']} holds no word")
    if debug >= 2 and n_words >= MILLION:
        print(
            f"Words processed: {n_words // MILLION}M     Vocab size: {n_entries // 1000}K  ",
            end="\r",
        )
    if debug >= 1:
        print(f"\nVocab size (unigrams + bigrams): {n_entries}")
        print(f"Words in train file: {n_words}", flush=True)
    n_written = 0
    with outputs.writing(values["-output"]) as out:
        for part, n_more in phrased.joined(min_count, threshold):
            out.write(part)
            if debug >= 2 and (n_written + n_more) // MILLION > n_written // MILLION:
                print(f"Words written: {(n_written + n_more) // MILLION}M", end="\r", flush=True)
            n_written += n_more
