FROM golang:1.26-bookworm AS build
RUN apt-get update && apt-get install -y --no-install-recommends npm
WORKDIR /source
COPY . .
RUN packaging/build --quick /dist && mkdir /opt/griddle && tar -x -f /dist/griddle-*.tar --strip-components=1 -C /opt/griddle

FROM debian:bookworm-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /opt/griddle /opt/griddle
RUN useradd --uid 8470 --home-dir /var/lib/griddle --shell /usr/sbin/nologin griddle \
 && install -d -o griddle -g griddle -m 700 /var/lib/griddle \
 && ln -s /opt/griddle/griddle /usr/local/bin/
USER 8470
WORKDIR /var/lib/griddle
VOLUME /var/lib/griddle
ENV GRIDDLE_LISTEN=0.0.0.0:8470
EXPOSE 8470
ENTRYPOINT ["griddle"]
CMD ["serve"]
