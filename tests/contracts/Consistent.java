// Prints whether each ontology file is consistent. HermiT's own command stops at the first that is not.
import java.io.File;
import org.semanticweb.HermiT.Reasoner;
import org.semanticweb.owlapi.apibinding.OWLManager;
import org.semanticweb.owlapi.model.OWLOntology;
import org.semanticweb.owlapi.profiles.OWL2DLProfile;
import org.semanticweb.owlapi.profiles.OWLProfileReport;

public class Consistent {
    public static void main(String[] files) throws Exception {
        for (String file : files) {
            OWLOntology ontology = OWLManager.createOWLOntologyManager().loadOntologyFromOntologyDocument(new File(file));
            OWLProfileReport report = new OWL2DLProfile().checkOntology(ontology);
            // This version's Manchester parser does not record the declarations of data properties.
            if (file.endsWith(".ttl") && !report.isInProfile()) throw new Exception(file + ": " + report);
            System.out.println(new Reasoner(ontology).isConsistent());
        }
    }
}
