from .ball import distance as distance
from .ball import exp_map as exp_map
from .ball import log_map as log_map
from .ball import mobius_add as mobius_add
from .ball import pairwise_distance as pairwise_distance
from .ball import transport as transport
from .barycenters import barycenter as barycenter
from .gaussian import log_normaliser as log_normaliser
