from .auto import AutoClassifier as AutoClassifier
from .auto import AutoRegressor as AutoRegressor
from .auto import recommend as recommend
from .landmarks import LandmarkRidge as LandmarkRidge
from .landmarks import Landmarks as Landmarks
from .landmarks import LandmarkSVC as LandmarkSVC
from .linear import LinearSVC as LinearSVC
from .linear import LogisticRegression as LogisticRegression
from .linear import RidgeRegression as RidgeRegression
from .neighbors import DataSplit as DataSplit
from .neighbors import Hubness as Hubness
from .neighbors import KNeighborsClassifier as KNeighborsClassifier
from .neighbors import KNeighborsRegressor as KNeighborsRegressor
from .neighbors import MutualNeighborsClassifier as MutualNeighborsClassifier
from .neighbors import MutualNeighborsRegressor as MutualNeighborsRegressor
from .neighbors import NearestNeighbors as NearestNeighbors
from .neighbors import Occurrences as Occurrences
from .neighbors import hubness as hubness
from .neighbors import mutual_neighbors_graph as mutual_neighbors_graph
from .persistence.archive import load as load
from .persistence.archive import save as save
from .svm import SVC as SVC
from .svm import SVCCV as SVCCV
from .svm import SVR as SVR
from .svm import SVRCV as SVRCV
from .svm import OneClassSVM as OneClassSVM

__version__: str
