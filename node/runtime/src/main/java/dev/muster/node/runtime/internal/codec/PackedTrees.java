package dev.muster.node.runtime.internal.codec;

import dev.muster.discovery.internal.json.Json;
import dev.muster.node.internal.Packing;
import java.io.IOException;
import java.math.BigInteger;
import java.util.Map;
import org.msgpack.core.MessagePacker;
import org.msgpack.core.MessageUnpacker;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** Jackson's trees as MessagePack. No length is believed beyond the size of the input. */
final class PackedTrees {
    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

    private PackedTrees() {}

    static byte[] encode(JsonNode tree) {
        return Packing.encode(out -> write(out, tree));
    }

    static JsonNode decode(byte[] bytes) {
        return Packing.decode("a MessagePack value", bytes, in -> {
            JsonNode tree = read(in, bytes.length, Json.DEFAULT_MAX_DEPTH);
            if (in.hasNext()) {
                throw new IOException("more follows its end");
            }
            return tree;
        });
    }

    private static void write(MessagePacker out, JsonNode node) throws IOException {
        if (node.isArray()) {
            out.packArrayHeader(node.size());
            for (JsonNode item : node) {
                write(out, item);
            }
        } else if (node.isObject()) {
            out.packMapHeader(node.size());
            for (Map.Entry<String, JsonNode> field : node.properties()) {
                write(out.packString(field.getKey()), field.getValue());
            }
        } else if (node.isIntegralNumber()) {
            out.packBigInteger(node.bigIntegerValue());
        } else if (node.isFloat()) {
            out.packFloat(node.floatValue());
        } else if (node.isNumber()) {
            out.packDouble(node.doubleValue());
        } else if (node.isBoolean()) {
            out.packBoolean(node.booleanValue());
        } else if (node.isBinary()) {
            out.packBinaryHeader(node.binaryValue().length).writePayload(node.binaryValue());
        } else if (node.isNull()) {
            out.packNil();
        } else {
            out.packString(node.asString());
        }
    }

    private static JsonNode read(MessageUnpacker in, int maxLength, int depthLeft) throws IOException {
        if (depthLeft == 0) {
            throw new IOException("it is nested too deeply");
        }
        return switch (in.getNextFormat().getValueType()) {
            case NIL -> {
                in.unpackNil();
                yield NODES.nullNode();
            }
            case BOOLEAN -> NODES.booleanNode(in.unpackBoolean());
            case INTEGER -> integer(in.unpackBigInteger());
            case FLOAT -> NODES.numberNode(in.unpackDouble());
            case STRING -> NODES.stringNode(in.unpackString());
            case BINARY -> {
                int length = in.unpackBinaryHeader();
                if (length > maxLength) {
                    throw new IOException("it ends early");
                }
                yield NODES.binaryNode(in.readPayload(length));
            }
            case ARRAY -> {
                ArrayNode items = NODES.arrayNode();
                for (int left = in.unpackArrayHeader(); left > 0; left--) {
                    items.add(read(in, maxLength, depthLeft - 1));
                }
                yield items;
            }
            case MAP -> {
                ObjectNode fields = NODES.objectNode();
                for (int left = in.unpackMapHeader(); left > 0; left--) {
                    JsonNode key = read(in, maxLength, 1);
                    if (key.isContainer()) {
                        throw new IOException("it has a map or an array as a key");
                    }
                    fields.set(key.asString(), read(in, maxLength, depthLeft - 1));
                }
                yield fields;
            }
            case EXTENSION -> throw new IOException("it has an extension type");
        };
    }

    private static JsonNode integer(BigInteger number) {
        return number.bitLength() < Long.SIZE ? NODES.numberNode(number.longValue()) : NODES.numberNode(number);
    }
}
