ARG BUILD_IMAGE=debian:12-slim

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY scripts/install-packages scripts/
RUN scripts/install-packages
COPY . .
RUN cmake -S . -B build -G Ninja -DBUILD_TESTING=OFF -DCMAKE_UNITY_BUILD=ON \
    && cmake --build build \
    && scripts/assemble-image build /image

FROM scratch
COPY --from=build /image /
USER 65532:65532
EXPOSE 10002
ENTRYPOINT ["/usr/bin/draino"]
