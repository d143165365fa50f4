"""Prints a region's highest temperature in each year, with xarray and dask over yearly files."""
import xarray


def main() -> None:
    with xarray.open_mfdataset("tas-*.nc") as years:
        region = years.tas.sel(lat=slice(44, 54), lon=slice(4, 16))
        print(region.compute().groupby("time.year").max(...).values)


main()
