from . import models as models
from .corpus.readers import IdSentences as IdSentences
from .corpus.readers import LineSentence as LineSentence
from .corpus.readers import PathLineSentences as PathLineSentences
from .corpus.readers import Text8Corpus as Text8Corpus
from .counting import RULE_DEFAULT as RULE_DEFAULT
from .counting import RULE_DISCARD as RULE_DISCARD
from .counting import RULE_KEEP as RULE_KEEP
from .interop.patch import patch_gensim as patch_gensim
from .models.callbacks import CallbackAny2Vec as CallbackAny2Vec
from .models.callbacks import StopTraining as StopTraining
from .models.cooccurrence import Cooccurrence as Cooccurrence
from .models.fasttext import FastText as FastText
from .models.phrases import ENGLISH_CONNECTOR_WORDS as ENGLISH_CONNECTOR_WORDS
from .models.phrases import FrozenPhrases as FrozenPhrases
from .models.phrases import Phraser as Phraser
from .models.phrases import Phrases as Phrases
from .models.word2vec import Word2Vec as Word2Vec
from .plotting import plot_loss as plot_loss
from .plotting import plot_words as plot_words
from .vectors.keyed_vectors import KeyedVectors as KeyedVectors
from .vectors.loading import load_vectors as load_vectors
from .vectors.subwords import FastTextKeyedVectors as FastTextKeyedVectors
from .vectors.subwords import load_facebook_vectors as load_facebook_vectors

__version__: str
