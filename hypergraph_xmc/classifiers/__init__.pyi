from .base import MultiLabelClassifier as MultiLabelClassifier
from .catalogue import MODELS as MODELS
from .catalogue import make_classifier as make_classifier
from .popular import PopularLabels as PopularLabels
from .trees.hierarchical_softmax import HierarchicalSoftmax as HierarchicalSoftmax
from .trees.label_tree import LabelTreeClassifier as LabelTreeClassifier
from .trees.parabel import Parabel as Parabel
from .trees.probabilistic_tree import ProbabilisticLabelTree as ProbabilisticLabelTree
