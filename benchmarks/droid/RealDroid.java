import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import net.byteseek.io.reader.ByteArrayReader;
import net.byteseek.io.reader.WindowReader;
import uk.gov.nationalarchives.droid.container.*;
import uk.gov.nationalarchives.droid.container.gz.*;
import uk.gov.nationalarchives.droid.container.ole2.*;
import uk.gov.nationalarchives.droid.container.zip.*;
import uk.gov.nationalarchives.droid.core.BinarySignatureIdentifier;
import uk.gov.nationalarchives.droid.core.interfaces.*;
import uk.gov.nationalarchives.droid.core.interfaces.archive.*;
import uk.gov.nationalarchives.droid.core.interfaces.resource.*;

/**
 * Drives DROID's released jars in the order of its profile mode, over the files in a folder or a ZIP.
 *
 * <p>Arguments: BINARY_FILE CONTAINER_FILE MEMBERS SCAN_BYTES PASSES. With 0 passes it prints DROID's answers.
 * Otherwise it prints the number of members, then the processor seconds of starting up and of each pass in memory.
 */
public class RealDroid {
  private final BinarySignatureIdentifier core = new BinarySignatureIdentifier();
  private final ArchiveFormatResolverImpl triggers = new ArchiveFormatResolverImpl();
  private final ContainerIdentifierFactoryImpl containers = new ContainerIdentifierFactoryImpl();
  private final String containerFile;
  private final long scanBytes;

  RealDroid(String binaryFile, String containerFile, long scanBytes) throws Exception {
    this.containerFile = containerFile;
    this.scanBytes = scanBytes;
    core.setSignatureFile(binaryFile);
    core.init();
    core.setMaxBytesToScan(scanBytes);
    register("ZIP", new ZipIdentifier(), new ZipIdentifierEngine());
    register("OLE2", new Ole2Identifier(), new Ole2IdentifierEngine());
    register("GZIP", new GzIdentifier(), new GzIdentifierEngine());
  }

  private void register(String type, AbstractContainerIdentifier identifier, AbstractIdentifierEngine engine)
      throws Exception {
    var reader = new ContainerSignatureFileReader();
    reader.setFilePath(containerFile);
    engine.setRequestFactory(new ContainerFileIdentificationRequestFactory());
    identifier.setContainerType(type);
    identifier.setContainerIdentifierFactory(containers);
    identifier.setContainerFormatResolver(triggers);
    identifier.setDroidCore(core);
    identifier.setIdentifierEngine(engine);
    identifier.setSignatureReader(reader);
    identifier.init();
    identifier.setMaxBytesToScan(scanBytes);
  }

  IdentificationResultCollection identify(IdentificationRequest<?> request) {
    var results = core.matchBinarySignatures(request);
    var type = results.getResults().stream().map(hit -> triggers.forPuid(hit.getPuid())).filter(t -> t != null).findFirst();
    if (type.isPresent()) {
      try {
        var inner = containers.getIdentifier(type.get()).submit(request);
        results = inner.getResults().isEmpty() ? results : inner;
      } catch (Exception damaged) {
        // As in DROID's profiles, the binary hits stand.
      }
    }
    core.removeLowerPriorityHits(results);
    if (results.getResults().isEmpty()) {
      return core.matchExtensions(request, false);
    }
    core.checkForExtensionsMismatches(results, request.getExtension());
    return results;
  }

  record InMemory(String name, byte[] data, WindowReader reader) implements IdentificationRequest<byte[]> {
    private static final RequestIdentifier IDENTIFIER = new RequestIdentifier(URI.create("file:/member"));

    public byte getByte(long position) { return data[(int) position]; }
    public WindowReader getWindowReader() { return reader; }
    public String getFileName() { return name; }
    public long size() { return data.length; }
    public String getExtension() { return ResourceUtils.getExtension(name); }
    public InputStream getSourceInputStream() { return new ByteArrayInputStream(data); }
    public RequestMetaData getRequestMetaData() { return new RequestMetaData(size(), 0L, name); }
    public RequestIdentifier getIdentifier() { return IDENTIFIER; }
    public void open(byte[] unused) {}
    public void close() {}
  }

  private IdentificationResultCollection identify(Path path, byte[] data) {
    return identify(new InMemory(path.getFileName().toString(), data, new ByteArrayReader(data)));
  }

  private static class Stalled extends Error {}

  /** A file that can be read for a few seconds only, because DROID never finishes with some damaged ZIPs. */
  private static class OnDisk extends FileSystemIdentificationRequest {
    private final long deadline = System.nanoTime() + Duration.ofSeconds(3).toNanos();

    OnDisk(Path path) throws IOException {
      super(new RequestMetaData(Files.size(path), 0L, path.getFileName().toString()), new RequestIdentifier(path.toUri()));
      open(path);
    }

    @Override
    public WindowReader getWindowReader() {
      InvocationHandler timed = (proxy, method, arguments) -> {
        if (System.nanoTime() > deadline) {
          throw new Stalled();
        }
        try {
          return method.invoke(super.getWindowReader(), arguments);
        } catch (InvocationTargetException failure) {
          throw failure.getCause();
        }
      };
      return (WindowReader) Proxy.newProxyInstance(OnDisk.class.getClassLoader(), new Class<?>[] {WindowReader.class}, timed);
    }
  }

  private String answer(Path path) throws IOException {
    IdentificationResultCollection results;
    if (path.getFileSystem() == FileSystems.getDefault()) {
      try (var request = new OnDisk(path)) {
        results = identify(request);
      } catch (Stalled stalled) {
        return "Stalled\t\t";
      }
    } else {
      results = identify(path, Files.readAllBytes(path));
    }
    var hits = results.getResults();
    var puids = String.join(" ", hits.stream().map(IdentificationResult::getPuid).toList());
    return (hits.isEmpty() ? "none" : hits.get(0).getMethod().getMethod()) + "\t" + puids + "\t" + results.getExtensionMismatch();
  }

  private static double processorSeconds() {
    var system = (com.sun.management.OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
    return Duration.ofNanos(system.getProcessCpuTime()).toMillis() / 1e3;
  }

  public static void main(String[] args) throws Exception {
    var out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    System.setOut(System.err); // DROID logs to standard output.
    var droid = new RealDroid(args[0], args[1], Long.parseLong(args[3]));
    double startUp = processorSeconds();
    Path given = Path.of(args[2]);
    Path root = Files.isDirectory(given) ? given : FileSystems.newFileSystem(given).getPath("/");
    List<Path> paths = new ArrayList<>();
    for (Path path : Files.walk(root).sorted().toList()) {
      if (Files.isRegularFile(path) && Files.size(path) > 0) {
        paths.add(path);
      }
    }
    int passes = Integer.parseInt(args[4]);
    if (passes == 0) {
      for (Path path : paths) {
        out.println(root.relativize(path) + "\t" + droid.answer(path));
      }
      return;
    }
    List<byte[]> members = new ArrayList<>();
    for (Path path : paths) {
      members.add(Files.readAllBytes(path));
    }
    out.println(members.size() + "\n" + startUp);
    for (int pass = 0; pass < passes; pass++) {
      double before = processorSeconds();
      for (int index = 0; index < members.size(); index++) {
        droid.identify(paths.get(index), members.get(index));
      }
      out.println(processorSeconds() - before);
    }
  }
}
