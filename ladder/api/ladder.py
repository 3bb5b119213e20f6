"""The one class behind the command and Python programs."""

from ladder.api.apply import ApplyOperations
from ladder.api.calibrate import CalibrateOperations
from ladder.api.delegation import DelegationOperations
from ladder.api.dispatch import DispatchOperations
from ladder.api.history import HistoryOperations
from ladder.api.lanes import LaneOperations
from ladder.api.promote import PromoteOperations
from ladder.api.registry import RegistryOperations
from ladder.api.trial import TrialOperations
from ladder.api.verify import VerifyOperations


class Ladder(
    DelegationOperations,
    DispatchOperations,
    CalibrateOperations,
    PromoteOperations,
    VerifyOperations,
    ApplyOperations,
    HistoryOperations,
    RegistryOperations,
    LaneOperations,
    TrialOperations,
):
    """A registry, a state folder and the connections to its providers.

        with Ladder(registry="anthropic", state_dir="state") as ladder:
            result = ladder.dispatch("Capital of France?", contains="Paris", budget=0.5)

    Both are optional, and are found as the command finds them. `progress` is called with an
    `Event` as work goes on. A rejected answer or an outage is a result; bad input or a fault in
    ladder raises `LadderError`. One instance can be used from several threads at once.
    """
