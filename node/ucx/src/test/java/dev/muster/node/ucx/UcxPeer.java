package dev.muster.node.ucx;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.node.DataHandle;
import dev.muster.node.Message;
import dev.muster.node.PeerInfo;
import dev.muster.node.runtime.Node;
import dev.muster.node.runtime.ShutdownPolicy;
import dev.muster.node.ucx.internal.UcxEndpoint;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;

/** A node in a process of its own, which answers each command on standard input. */
final class UcxPeer {
    private UcxPeer() {}

    public static void main(String[] args) throws Exception {
        UcxEndpoint transport = (UcxEndpoint) Ucx.valueOf(args[0]).builder().build();
        Node node = Node.builder().transport(transport).start();
        node.handle(UcxFixture.ECHO, Message::body);
        System.out.println("peer " + node.peerInfo().toJson());
        BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = commands.readLine(); line != null; line = commands.readLine()) {
            String[] words = line.split(" ", 2);
            Object answer = switch (words[0]) {
                case "meet" -> node.peer(PeerInfo.fromJson(words[1]));
                case "stage" -> node.rendezvous().stage(UcxFixture.pattern(Integer.parseInt(words[1])));
                case "pull" -> pullAgainAndAgain(node, DataHandle.parse(words[1]));
                case "read" -> transport.bytesRead();
                case "registrations" -> transport.registrations();
                case "drain" -> {
                    node.beginDrain();
                    yield "draining";
                }
                default -> node.shutdown(ShutdownPolicy.timeout(Duration.ofSeconds(Long.parseLong(words[1]))));
            };
            System.out.println("answer " + answer);
        }
    }

    private static String pullAgainAndAgain(Node node, DataHandle handle) {
        for (int i = 0; i < 10_000; i++) {
            System.out.println("pulled " + node.rendezvous().get(handle).length);
        }
        return "done";
    }
}
