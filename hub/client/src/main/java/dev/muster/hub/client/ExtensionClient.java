package dev.muster.hub.client;

/**
 * JSON calls under {@code /v1/ext/{name}}, on which a bundle builds its typed client. A path starts with a slash and is
 * already percent-encoded. Bodies and answers are JSON text; an answer with no body is {@code null} as text.
 *
 * <p>Control calls carry the credential of the client's peer registration, and throw {@link IllegalStateException} if it
 * holds none.
 */
public interface ExtensionClient {
    String get(String path);

    String post(String path, String json);

    String controlGet(String path);

    String controlPost(String path, String json);

    String controlPut(String path, String json);

    String controlDelete(String path);
}
