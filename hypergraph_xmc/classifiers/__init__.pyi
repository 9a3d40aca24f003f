# ruff: noqa: I001
from .base import MultiLabelClassifier as MultiLabelClassifier
from .catalogue import MODELS as MODELS
from .catalogue import make_classifier as make_classifier

# A line here registers a classifier, in the order in which commands list them.
from .trees.parabel import Parabel as Parabel
from .trees.plt import ProbabilisticLabelTree as ProbabilisticLabelTree
from .trees.hsm import HierarchicalSoftmax as HierarchicalSoftmax
from .popular import PopularLabels as PopularLabels
from .neighbours.hyperbolic_joint import HyperbolicJoint as HyperbolicJoint
from .neighbours.hyperbolic_neighbors import HyperbolicNeighbors as HyperbolicNeighbors
from .codes.dsnc import DSNC as DSNC
from .codes.mlp import MLP as MLP
from .codes.ecoc import ECOC as ECOC
from .codes.atoms import AtomsNetwork as AtomsNetwork
from .one_vs_all.dismec import DiSMEC as DiSMEC
from .one_vs_all.pd_sparse import PDSparse as PDSparse
from .low_rank.compressed_sensing import CompressedSensing as CompressedSensing
from .low_rank.cplst import CPLST as CPLST
from .low_rank.leml import LEML as LEML
from .low_rank.robustxml import RobustXML as RobustXML
from .neighbours.sleec import SLEEC as SLEEC
from .neighbours.annexml import AnnexML as AnnexML
from .example_trees.fastxml import FastXML as FastXML
from .example_trees.pfastrexml import PfastreXML as PfastreXML
from .example_trees.lomtree import LOMTree as LOMTree
from .example_trees.lpsr import LPSR as LPSR
