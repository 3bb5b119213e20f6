"""The one class behind the command and Python programs."""

from ladder.operations.apply import ApplyOperations
from ladder.operations.calibrate import CalibrateOperations
from ladder.operations.delegation import DelegationOperations
from ladder.operations.dispatch import DispatchOperations
from ladder.operations.history import HistoryOperations
from ladder.operations.lanes import LaneOperations
from ladder.operations.promote import PromoteOperations
from ladder.operations.registry import RegistryOperations
from ladder.operations.trial import TrialOperations
from ladder.operations.verify import VerifyOperations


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
