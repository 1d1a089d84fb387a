package dev.muster.discovery.internal.provider;

/**
 * The version of a library that a feature needs at least. It is recognised by a class that the version added, since a shaded
 * jar has lost its libraries' manifests.
 *
 * @param name such as {@code Netty 4.2}
 * @param addedClass the binary name of a class that no earlier version has
 */
public record LibraryVersion(String name, String addedClass) {
    /** Whether the class loader of {@code user} has this version or a later one. */
    public boolean isPresentFor(Class<?> user) {
        try {
            Class.forName(addedClass, false, user.getClassLoader());
            return true;
        } catch (ClassNotFoundException e) {
            return false;
        }
    }

    /** Throws an {@link IllegalStateException} that names the version and the {@code feature}, unless it is present. */
    public void require(Class<?> user, String feature) {
        if (!isPresentFor(user)) {
            throw new IllegalStateException(
                    feature + " needs " + name + " or newer, and the application has an older version or none");
        }
    }
}
