"""Prints the range of some channels of a recording, with pynwb."""
import pynwb


def main() -> None:
    with pynwb.NWBHDF5IO("recording.nwb", "r") as io:
        voltage = io.read().acquisition["voltage"]
        for channel in 2, 11, 19, 28:
            samples = voltage.data[:, channel]
            print(channel, samples.min(), samples.max())


main()
