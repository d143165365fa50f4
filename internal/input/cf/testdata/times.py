"""Prints seeded cases of a time in two units, with cftime's value in the second."""
import json
import random
import warnings

import cftime

warnings.simplefilter("ignore")
rng = random.Random(1)
CALENDARS = ["standard", "gregorian", "proleptic_gregorian", "julian", "noleap", "365_day", "all_leap", "366_day", "360_day"]


def units(unit, year):
    date = f"{year}-{rng.randint(1, 12)}-{rng.choice([1, 2, 3, 4, 15, 28])}"
    if rng.random() < 0.7:
        date += f"{rng.choice(' T')}{rng.randint(0, 23):02}:{rng.randint(0, 59):02}:{rng.randint(0, 59):02}"
        date += rng.choice(["", ".0", ".5", ".125"]) + rng.choice(["", "Z", " UTC", " +03:00", "-06:00", "+0430"])
    return f"{unit} since {date}"


cases = []
for _ in range(2000):
    calendar = rng.choice(CALENDARS)
    years = rng.choices([-401, -5, -1, 1, 4, 100, 1500, 1582, 1583, 1600, 1900, 1970, 2000, 2023, 2100], k=2)
    source = units(rng.choice(["days", "d", "Hours", "hr", "minutes", "sec", "seconds", "ms"]), years[0])
    target = units("milliseconds", years[1])
    value = rng.randint(-40000, 40000)
    want = cftime.date2num(cftime.num2date(value, source, calendar), target, calendar)
    cases.append(dict(Calendar=calendar, From=source, To=target, Value=value, Want=float(want)))
print(json.dumps(cases))
