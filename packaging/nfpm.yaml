# `make deb` sets the variables.
name: h5gauge
arch: ${ARCH}
version: ${VERSION}
section: science
maintainer: The h5gauge project
description: |
  Storage benchmark for HDF5 against POSIX
  Measures HDF5's drivers against plain files, watches a slow program,
  finds the chunk shape and chunk cache that fix it, and rewrites the file.
depends:
  - libc6
  - libdeflate0
  - libisal2
  - liblzf1
  - libzstd1
  - zlib1g
  - ${HDF5_PACKAGE}
suggests:
  - bitshuffle
  - hdf5-filter-plugin
  - hdf5-filter-plugin-blosc-serial
  - hdf5-filter-plugin-zfp-serial
contents:
  - src: dist/root/usr
    dst: /usr
    type: tree
