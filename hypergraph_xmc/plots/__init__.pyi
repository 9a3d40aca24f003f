from .comparison import plot_comparison as plot_comparison
from .curves import plot_losses as plot_losses
from .curves import plot_mean_rank as plot_mean_rank
from .disk import plot_disk as plot_disk
from .page import DiskPage as DiskPage
from .page import explore as explore
from .scene import Scene as Scene
from .scene import scene_of as scene_of
