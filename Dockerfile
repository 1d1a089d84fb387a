# The muster command, from the archive that bin/release builds. UNTESTED: no Docker engine was at hand to build or run it.
FROM eclipse-temurin:25-jre
ADD target/muster-*.tar.gz /opt/
# A new volume takes its owner and mode from this folder.
RUN mv /opt/muster-* /opt/muster && /opt/muster/bin/muster prepare && install -d -o 65534 -g 65534 -m 700 /var/lib/muster
# This puts the hub's default folder under /var/lib/muster, and leaves --store free.
ENV PATH=/opt/muster/bin:$PATH XDG_STATE_HOME=/var/lib
VOLUME /var/lib/muster
USER 65534:65534
# The public listener, the control listener, the hub's node, and the cluster port.
EXPOSE 1337 8337 7337 7338
ENTRYPOINT ["muster"]
CMD ["serve", "--bind", "0.0.0.0", "--node-port", "7337"]
