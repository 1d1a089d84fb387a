package dev.muster.hub.raft.internal.format;

import dev.muster.hub.server.spi.RemovalCause;

/** A command is a number for its kind, and then its fields. */
public final class CommandFormat {
    private CommandFormat() {}

    public static byte[] encode(Command command) {
        return Encoder.bytes(out -> write(out, command));
    }

    private static void write(Encoder out, Command command) {
        switch (command) {
            case Command.Join(var member) -> out.number(1).text(member);
            case Command.Retire(var process, var term) ->
                out.number(2).uuid(process).number(term);
            case Command.Put(var record, var expected, var seen) -> {
                RecordFormat.write(out.number(3), record);
                out.number(expected).number(seen);
            }
            case Command.SetServices(var instance, var incarnation, var services, var seen) -> {
                RecordFormat.writeServices(out.number(4).instance(instance).number(incarnation), services);
                out.number(seen);
            }
            case Command.Remove(var instance, var incarnation, var cause, var term) ->
                out.number(5)
                        .instance(instance)
                        .number(incarnation)
                        .text(cause.name())
                        .number(term);
            case Command.Depart(var namespace, var service, var id) ->
                out.number(6).text(namespace).text(service).text(id);
            case Command.AboutCallers(var event) -> CallerFormat.write(out.number(7), event);
            case Command.Barrier() -> out.number(8);
            case Command.ReplaceRule(var key, var expected, var value, var events) ->
                out.number(9)
                        .text(key)
                        .nullable(expected, out::text)
                        .nullable(value, out::text)
                        .each(events, event -> HistoryFormat.write(out, event));
            case Command.Note(var event) -> HistoryFormat.write(out.number(10), event);
        }
    }

    static Command read(Decoder in) {
        int kind = in.smallNumber();
        return switch (kind) {
            case 1 -> new Command.Join(in.text());
            case 2 -> new Command.Retire(in.uuid(), in.number());
            case 3 -> new Command.Put(RecordFormat.read(in), in.number(), in.number());
            case 4 -> new Command.SetServices(in.instance(), in.number(), RecordFormat.readServices(in), in.number());
            case 5 -> new Command.Remove(in.instance(), in.number(), RemovalCause.valueOf(in.text()), in.number());
            case 6 -> new Command.Depart(in.text(), in.text(), in.text());
            case 7 -> new Command.AboutCallers(CallerFormat.read(in));
            case 8 -> new Command.Barrier();
            case 9 ->
                new Command.ReplaceRule(
                        in.text(), in.nullable(in::text), in.nullable(in::text), in.list(() -> HistoryFormat.read(in)));
            case 10 -> new Command.Note(HistoryFormat.read(in));
            default -> throw Decoder.unknown("a command of kind", kind);
        };
    }
}
