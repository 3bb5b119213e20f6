"""`lanes --probe`: one tiny call to each lane, and then one for each ability that it may have."""

from collections.abc import Sequence

from ladder.api.resources import Resources
from ladder.jobs.reader import Services
from ladder.lanes.http.driver import HttpDriver
from ladder.plans.plan import RunOptions
from ladder.plans.probe import Trying, abilities_to_try, probe_plan
from ladder.provider_registry.registry import Lane
from ladder.reports.lanes import Probe


def probed(
    resources: Resources, services: Services, options: RunOptions, lanes: Sequence[Lane]
) -> dict[Lane, Probe]:
    probes: dict[Lane, Probe] = {}

    def run(tries: Sequence[Trying]) -> None:
        resources.handle.results.clear()
        with resources.runner(services, probe_plan(options, tries)) as runner:
            runner.run()
            for place, result in resources.handle.results.items():
                (lane, ability), chain = tries[place], services.store.find(result.id or "").chain
                if ability:
                    probes[lane].learn(ability, chain)
                    continue
                probes[lane] = probe = Probe.of(lane, result, chain)
                if probe.ok and not lane.model.context_window:
                    driver = runner.drivers.of(lane)
                    if isinstance(driver, HttpDriver) and (
                        window := driver.context_window(lane, resources.handle.stop)
                    ):
                        probe.to_add["context_window"] = window

    run([Trying(lane) for lane in lanes])
    if more := [x for lane, probe in probes.items() if probe.ok for x in abilities_to_try(lane)]:
        run(more)
    return probes
