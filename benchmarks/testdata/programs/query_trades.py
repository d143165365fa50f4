"""Prints the volume of some symbols, with a pandas query for each. With --read-once, it selects in memory."""
import sys

import pandas

SYMBOLS = range(0, 300, 60)


def main() -> None:
    with pandas.HDFStore("trades.h5", "r") as store:
        if "--read-once" in sys.argv:
            trades = store["trades"]
            selections = (trades[trades.symbol == symbol] for symbol in SYMBOLS)
        else:
            selections = (store.select("trades", f"symbol == {symbol}") for symbol in SYMBOLS)
        for selection in selections:
            print(selection.volume.sum())


main()
