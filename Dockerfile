# The muster command, from the archive that bin/release builds. UNTESTED: no Docker engine was at hand to build or run it.
FROM eclipse-temurin:25-jre
ADD target/muster-*.tar.gz /opt/
RUN mv /opt/muster-* /opt/muster
ENV PATH=/opt/muster/bin:$PATH
USER 65534:65534
# The public listener, the control listener, and the hub's node.
EXPOSE 1337 8337 7337
ENTRYPOINT ["muster"]
CMD ["serve", "--bind", "0.0.0.0", "--node-port", "7337"]
