"""Prints the name of each directory that the pinned metadata-extractor can give."""

import zipfile

from identifiers.java import jars, jvm


def hidden(class_name, field_name):
    field = jvm.java_class(class_name).class_.getDeclaredField(field_name)
    field.setAccessible(True)
    return field.get(None)


def names():
    (jar,) = (path for path in jars.class_path() if path.name.startswith("metadata-extractor"))
    with zipfile.ZipFile(jar) as archive:
        entries = [name for name in archive.namelist() if name.startswith("com/drew/") and name.endswith(".class")]
    base, png = (jvm.java_class(f"com.drew.metadata.{name}") for name in ("Directory", "png.PngDirectory"))
    # Constructors differ, and only PNG's has a bearing on the name.
    allocate = hidden("sun.misc.Unsafe", "theUnsafe").allocateInstance
    for entry in entries:
        found = base.class_.getClassLoader().loadClass(entry.removesuffix(".class").replace("/", "."))
        is_abstract = jvm.java_class("java.lang.reflect.Modifier").isAbstract(found.getModifiers())
        if base.class_.isAssignableFrom(found) and not is_abstract and found != png.class_:
            yield allocate(found).getName()
    for chunk_type in hidden("com.drew.imaging.png.PngMetadataReader", "_desiredChunkTypes"):
        yield png(chunk_type).getName()


if __name__ == "__main__":
    print(*sorted(set(map(str, names()))), sep="\n")
