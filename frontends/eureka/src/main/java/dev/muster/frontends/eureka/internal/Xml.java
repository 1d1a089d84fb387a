package dev.muster.frontends.eureka.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.text.Text;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.io.StringWriter;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;
import javax.xml.XMLConstants;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLOutputFactory;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;
import javax.xml.stream.XMLStreamWriter;

/** Eureka's XML as the trees of its JSON, in which {@code @NAME} is an attribute and {@code $} the text beside one. */
final class Xml {
    private static final int MAX_DEPTH = 8;
    private static final Pattern NAME = Pattern.compile("[A-Za-z_][A-Za-z0-9_.-]{0,255}");
    private static final Pattern NOT_ALLOWED =
            Pattern.compile("[^\\t\\n\\r\\x20-\\x{D7FF}\\x{E000}-\\x{FFFD}\\x{10000}-\\x{10FFFF}]");

    private Xml() {}

    /** Whether a key can be the name of an element. */
    static boolean isName(String key) {
        return NAME.matcher(key).matches();
    }

    static Map<String, Object> read(InputStream in) {
        XMLInputFactory factory = XMLInputFactory.newDefaultFactory();
        factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
        factory.setProperty(XMLInputFactory.IS_SUPPORTING_EXTERNAL_ENTITIES, false);
        factory.setProperty(XMLConstants.ACCESS_EXTERNAL_DTD, "");
        try {
            // Given bytes that it cannot decode, the parser would print to the standard error.
            XMLStreamReader reader = factory.createXMLStreamReader(
                    new StringReader(new String(in.readAllBytes(), UTF_8).replaceFirst("^\\uFEFF", "")));
            reader.nextTag();
            return Map.of(reader.getLocalName(), element(reader, 1));
        } catch (XMLStreamException | IOException e) {
            throw new MalformedException("the body is not plain XML: " + Text.quote(Text.describe(e)), e);
        }
    }

    private static Object element(XMLStreamReader reader, int depth) throws XMLStreamException {
        if (depth > MAX_DEPTH) {
            throw new MalformedException("the XML is nested more than " + MAX_DEPTH + " deep");
        }
        Map<String, Object> fields = new LinkedHashMap<>();
        for (int i = 0; i < reader.getAttributeCount(); i++) {
            fields.put("@" + reader.getAttributeLocalName(i), reader.getAttributeValue(i));
        }
        StringBuilder text = new StringBuilder();
        while (reader.next() != XMLStreamConstants.END_ELEMENT) {
            if (reader.isStartElement()) {
                fields.put(reader.getLocalName(), element(reader, depth + 1));
            } else if (reader.isCharacters()) {
                text.append(reader.getText());
            }
        }
        if (fields.isEmpty()) {
            return text.toString();
        }
        if (!text.toString().isBlank()) {
            fields.put("$", text.toString());
        }
        return fields;
    }

    /** The keys must be {@linkplain #isName names}. A character that XML cannot hold becomes U+FFFD. */
    static byte[] write(String name, Object tree) {
        StringWriter out = new StringWriter();
        try {
            XMLStreamWriter writer = XMLOutputFactory.newDefaultFactory().createXMLStreamWriter(out);
            write(writer, name, tree);
            writer.close();
        } catch (XMLStreamException e) {
            throw new IllegalStateException(e);
        }
        return out.toString().getBytes(UTF_8);
    }

    private static void write(XMLStreamWriter writer, String name, Object tree) throws XMLStreamException {
        writer.writeStartElement(name);
        Map<?, ?> fields = tree instanceof Map<?, ?> map ? map : Map.of("$", tree);
        for (Map.Entry<?, ?> field : fields.entrySet()) {
            if (field.getKey().toString().startsWith("@")) {
                writer.writeAttribute(field.getKey().toString().substring(1), textOf(field.getValue()));
            }
        }
        for (Map.Entry<?, ?> field : fields.entrySet()) {
            String key = field.getKey().toString();
            if (key.equals("$")) {
                writer.writeCharacters(textOf(field.getValue()));
            } else if (!key.startsWith("@")) {
                write(writer, key, field.getValue());
            }
        }
        writer.writeEndElement();
    }

    private static String textOf(Object value) {
        return NOT_ALLOWED.matcher(value.toString()).replaceAll("\uFFFD");
    }
}
