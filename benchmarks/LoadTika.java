import org.apache.tika.Tika;
import org.apache.tika.detect.DefaultDetector;
import org.apache.tika.parser.EmptyParser;

/** The least that any program pays to have Tika's detectors. */
public class LoadTika {
  public static void main(String[] args) {
    new Tika(new DefaultDetector(), EmptyParser.INSTANCE).detect(new byte[] {'x'}, "x");
  }
}
