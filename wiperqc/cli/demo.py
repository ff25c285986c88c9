from contextlib import suppress

import click

from wiperqc.cli.extract import extract
from wiperqc.cli.inspect import inspect
from wiperqc.cli.output import say
from wiperqc.cli.simulate import unused_folder
from wiperqc.cli.train import train
lazy from wiperqc.simulator import write_simulated_set


@click.command()
def demo() -> None:
    """Run extract, train and inspect on simulated recordings, in a new folder."""

    folder = unused_folder("wiperqc-demo")
    say(f"Simulating wiper recordings in {folder}. All data here is simulated: no real part was recorded.")
    truths = write_simulated_set(folder, normal=20, unlabeled=60, test_good=3, test_faulty=5, seconds=6)
    table, model = folder / "features.parquet", folder / "model.wiperqc"
    report = folder / "report.html"
    steps = [
        (extract, [folder / "train", "-o", table]),
        (train, [table, "-o", model, "--report", folder / "model.html"]),
        (inspect, [folder / "new", "--model", model, "--report", report]),
    ]
    for command, arguments in steps:
        click.secho(f"\n$ wiperqc {command.name} {' '.join(map(str, arguments))}", bold=True)
        # Some of the parts are meant to fail, which is no failure of the demo.
        with suppress(SystemExit):
            command.main(list(map(str, arguments)), standalone_mode=False)
    click.echo("What the simulator put into those recordings:")
    for name, truth in truths.items():
        if name.startswith("new/"):
            say(f"  {name}: {f'{truth.fault}, {truth.excess_db:.0f} dB' if truth.fault else 'nothing, a good part'}")
    say(f"Open the report in a browser, and click a part to see why and to listen: {report.absolute()}")
