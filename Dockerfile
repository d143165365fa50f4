# The default target is the serial image; --target mpi adds Open MPI and parallel HDF5.
# Both bases must be the same Debian release, whose library packages the other arguments name.
ARG BUILD_IMAGE=golang:1.26-bookworm
ARG RUN_IMAGE=debian:bookworm-slim
ARG HDF5_PACKAGE=libhdf5-103-1
ARG HDF5_MPI_PACKAGE=libhdf5-openmpi-103-1
ARG CODEC_PACKAGES="libdeflate0 libisal2 liblzf1 libzstd1 zlib1g"
ARG PLUGIN_LIBRARY_PACKAGES="libblosc1 libbz2-1.0 liblz4-1 libzfp1"

FROM ${BUILD_IMAGE} AS build
ARG GOPROXY
ARG CODEC_PACKAGES
ARG PLUGIN_LIBRARY_PACKAGES
RUN apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev patchelf \
	libhdf5-dev libdeflate-dev libisal-dev libzstd-dev zlib1g-dev ${CODEC_PACKAGES} ${PLUGIN_LIBRARY_PACKAGES}
WORKDIR /src
COPY . .
RUN go build -trimpath -ldflags=-s -o /h5gauge ./cmd/h5gauge && mkdir /watch && /h5gauge build-library /watch

FROM build AS build-serial
ARG GOPROXY
RUN scripts/image-plugins serial /plugins && scripts/image-portable /opt/h5gauge /plugins/usr/lib/*/hdf5/serial/plugins/*.so

FROM build AS build-mpi
ARG GOPROXY
RUN apt-get install -y --no-install-recommends libhdf5-openmpi-dev
RUN go build -tags mpi -trimpath -ldflags=-s -o /h5gauge ./cmd/h5gauge && scripts/image-plugins openmpi /plugins

FROM ${RUN_IMAGE} AS base
# Any user can work here, and has a home.
RUN mkdir -m 1777 /data
ENV HOME=/tmp
WORKDIR /data
COPY --from=build /watch /usr/local/lib/h5gauge

FROM base AS mpi
ARG HDF5_MPI_PACKAGE
ARG CODEC_PACKAGES
ARG PLUGIN_LIBRARY_PACKAGES
RUN apt-get update && apt-get install -y --no-install-recommends \
	${HDF5_MPI_PACKAGE} ${CODEC_PACKAGES} ${PLUGIN_LIBRARY_PACKAGES} openmpi-bin && rm -rf /var/lib/apt/lists/*
COPY --from=build-mpi /plugins /
COPY --from=build-mpi /h5gauge /usr/local/bin/
# Containers forbid the ranks to read each other's memory.
ENV OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
# Open MPI would refuse more ranks than physical cores, and two virtual cores are often one physical core.
ENV OMPI_MCA_rmaps_base_oversubscribe=1
USER 1000:1000
CMD ["mpirun", "-n", "2", "h5gauge", "run", "--backend", "posix,posix-collective,mpio,mpio-collective", "--shared"]

FROM base
ARG HDF5_PACKAGE
ARG CODEC_PACKAGES
ARG PLUGIN_LIBRARY_PACKAGES
RUN apt-get update && apt-get install -y --no-install-recommends \
	${HDF5_PACKAGE} ${CODEC_PACKAGES} ${PLUGIN_LIBRARY_PACKAGES} && rm -rf /var/lib/apt/lists/*
COPY --from=build-serial /plugins /
# This copy has its own libraries, and is for tracing a program in another image.
COPY --from=build-serial /opt/h5gauge /opt/h5gauge
COPY --from=build /h5gauge /usr/local/bin/
USER 1000:1000
ENTRYPOINT ["h5gauge"]
CMD ["run"]
