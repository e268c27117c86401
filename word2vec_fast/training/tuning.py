"""Every tuned constant of training, with what it trades. `benchmarks/quality.py` judges them."""

PIECE_TOKENS = 300  # longer pieces bring a topic in bursts; both they and shorter cost analogies
MOST_SKEW_OUT_OF_ORDER = 0.008  # where a few words dominate, the order of the corpus learns more
BATCH_PIECES = 16  # whose windows are prefetched as one stream
TURN_WINDOWS = 4  # of one strand in a row, which keeps its input rows in the nearest cache

# Steps in flight are scored before any is applied, so they add up unseen.
PAIRS_IN_FLIGHT = 10
PAIRS_IN_FLIGHT_ON_A_PATH = 2  # they all push a node the same way; 1 takes half as long again
BAGS_IN_FLIGHT = 4
MOST_ALPHA_IN_FLIGHT = 0.25
MOST_OVERLAP_IN_FLIGHT = 0.1

# A set of negatives serves all the pairs in flight, and one step in each strand. Its pushes
# add up like one large, noisy step: more so as the inputs overlap, and as each push is strong,
# which it is where a word is seldom a negative beside being a target.
MOST_STRANDS = 8
MOST_OVERLAP_ON_A_SET = 0.1
MOST_SKEW_OVER_PAIRS = 0.014  # the overlap that a few dominant words add
MOST_ODDS_OVER_PAIRS = 2.6
MOST_ODDS_OVER_STRANDS = 2.0
LEAST_DRAWS_PER_WORD = 250  # in a run

# Threads merge their private rows after each chunk. Longer chunks mean less traffic between
# cores, but what all threads hold unmerged must stay small, in tokens and as a share of the run.
UNMERGED_TOKENS = 32_000
UNMERGED_SHARE = 0.003
# Costly tokens touch many rows, and cores that share those run slower than one core.
COSTLY_UNMERGED_SHARE = 0.05  # divided by the threads
SHORTEST_CHUNK = 1_000  # below this, rows are shared plainly
TOKENS_PER_PRIVATE_ROW = 16
# Merging damps a hot row. It must still learn this many times as fast as the median token's.
LEAST_LEAD = 4
# Until the other rows have left their start, hot ones drive them. So more than two threads'
# damping needs a run in which the median token's row moves this far, in alpha times load.
LEAST_DAMPED_RUN = 350
# A shorter run is driven by any input row with this much more load than the median token's.
# Text has about 50. Damping such rows cost best sellers accuracy from 240, and none at 100.
MOST_LEAD = 100
PAIRS_IN_FLIGHT_WHEN_DRIVEN = 2  # 5 lowered the agreement between seeds by 0.024
# alpha times the load that a row can take between merges, from all its copies together.
# On text, a third of this slows learning and four times it ruins the vectors.
SAFE_STEP = 1.0
USUAL_ROWS = 6  # a load of 1 is one step against this many output rows

MOST_LANES = 32  # of a deterministic run, each with the shortest chunk
# Of the tokens that two lanes may hold unmerged, for more. All cost purchases 3% of their hits.
CBOW_LANES_SHARE = 0.5

# A chunk of one batch, unless its tokens are so costly that a checkpoint would wait for it.
MOST_CHUNK_EFFORT = 2_000_000
BRIEF_EFFORT = 1_000_000  # times the dimensions: a few milliseconds, on the calling thread
LEAST_CHUNKS = 16  # for each thread in a round, so that all finish together
ROUND_TOKENS = 1 << 23  # for each thread; a round's ids are read ahead from disk
REREAD_ROUND_TOKENS = 1 << 21  # more mixes the order better, and less starts training sooner

# Ranks merge the hottest rows after each round. With fewer rounds those learn too slowly, and
# with more, the network is the limit.
LEAST_ROUNDS = 256
ROUNDS_PER_RANK = 64
SHORTEST_ROUND = 4_000  # tokens, over all ranks
FEW_RANKS = 6  # fewer wait longer to merge, because their least share is not far below 1
MOST_RANKS_IN_16_BITS = 64  # which leaves 10 bits for each one's changes
LEAST_FULL_MERGES = 2  # in an epoch; checkpoints can be made only at these

# A batch of the full softmax adds up its gradients. Larger ones suit BLAS, but are stable only
# while alpha times the targets that fall on the likeliest word stays small.
SOFTMAX_BATCH = 256
SOFTMAX_STEP_ON_ONE_WORD = 0.25
