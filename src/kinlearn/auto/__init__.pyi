from .estimators import AutoClassifier as AutoClassifier
from .estimators import AutoRegressor as AutoRegressor
from .families import FAMILIES as FAMILIES
from .leaderboard import Standing as Standing
from .model import ScaledClassifier as ScaledClassifier
from .model import ScaledRegressor as ScaledRegressor
from .recommendation import Recommendation as Recommendation
from .recommendation import recommend as recommend
