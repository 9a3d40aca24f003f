from . import geometry as geometry
from . import metrics as metrics
from .communities.community_embedding import CommunityEmbedding as CommunityEmbedding
from .core.corpus import Corpus as Corpus
from .core.embedding import Embedding as Embedding
from .core.graph import Graph as Graph
from .core.graph import Truth as Truth
from .core.label_tree import LabelTree as LabelTree
from .core.ranking import Ranking as Ranking
from .embedding.walk_embedding import WalkEmbedding as WalkEmbedding
from .io.corpora import load_corpus as load_corpus
from .io.graphs import load_graph as load_graph
from .io.objects import to_networkx as to_networkx
from .io.objects import to_torch_geometric as to_torch_geometric
from .learning.kmeans import HyperbolicKMeans as HyperbolicKMeans
from .learning.mixture import HyperbolicGaussianMixture as HyperbolicGaussianMixture
from .plots.disk import plot_disk as plot_disk
from .runtime.errors import InputError as InputError
from .runtime.errors import InputWarning as InputWarning
from .runtime.progress import show_progress as show_progress
from .workflows.loading import load as load

__version__: str
