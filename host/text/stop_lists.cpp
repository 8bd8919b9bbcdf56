#include "host/text/stop_lists.hpp"

namespace metavox {

const StopLists stop_lists{
    "a about above across after again against all almost along already also although always am among an and another "
    "any are around as at be because been before being below between beyond both but by can cannot could did do does "
    "doing done down due during each eight either especially et even ever few first five for four from further "
    "furthermore had has have having he hence her here herein his how however if in indeed instead into is it its "
    "itself just largely later latter least less likely mainly many may might more moreover most much must namely "
    "near neither nevertheless nine no non nor not now of off often on once one only onto or other others otherwise "
    "our out over overall particularly per rather respectively same second seven several she should since six so some "
    "still such ten than that the their them then there thereby therefore these they third this those though three "
    "through throughout thus to together too toward towards twelve twenty two under until up upon us versus very via "
    "vs was we well were what when where whereas whether which while who whom whose why will with within without "
    "would yet you your ",

    "ability abstract account activation activity addition additional affected aim al alteration altered analyses "
    "analysis analyzed appear applied approach area aspect assess associated association background based baseline "
    "basis behavior behavioral behaviour behavioural bilateral blood bold brain case cause change characterized "
    "common compare comparison component conclusion condition conducted confirm consistent context contrast "
    "contribute control correlate correlation critical current data deactivation decrease degree demonstrate "
    "dependent design detected determine difference different differential directly distinct distributed effect "
    "elicited emission employed engaged enhanced event evidence evoked examine exhibited experiment experimental "
    "explore extent factor female finding flow fmri focus following form found function functional general given "
    "greater group healthy hemodynamic high higher highly human hypothesis hypothesized identify imaging implicated "
    "implication important including increase independent indicate individual induced influence information "
    "interaction investigate involved key known large larger level limited linked little localized low lower magnetic "
    "main major male manipulated mapping matched mean measure mechanism mediated method model modulated mr mri "
    "multiple network neural neuroimaging neuronal new normal novel number objective observed obtained occur order "
    "oxygen oxygenation paradigm part participant pattern people performance performed period pet phase play positron "
    "possible potential predicted presence present previous primarily primary prior process produced proposed provide "
    "question range rate rcbf recent recorded recruited reduced reflect region regional related relationship relative "
    "relevant remain report represent representation required research resonance response result reveal role sample "
    "scan scanner score seen selective separate series set showed shown signal significant similar single site small "
    "specific stimuli stimulus strong stronger structure study subject subsequent subserve substrate suggest support "
    "system task technique term test time tomography trial type unclear underlie underlying understanding underwent "
    "unknown use using variable various varying view volunteer voxel way whole year ",

    "acc accumbens amygdala amygdalae amygdalar angular anterior ba basal brainstem broca brodmann calcarine callosum "
    "caudal caudate central cerebellar cerebellum cerebral cingulate cingulum colliculus contralateral corpus cortex "
    "cortical cortices cortico cuneus dacc dentate dlpfc dmpfc dorsal dorsolateral dorsomedial entorhinal "
    "extrastriate fasciculus ffa fissure frontal fronto frontoparietal frontotemporal fusiform ganglia geniculate "
    "globus gyri gyrus hemisphere hemispheric heschl hippocampal hippocampi hippocampus hypothalamic hypothalamus ifg "
    "inferior insula insulae insular intraparietal ipl ips ipsilateral junction lateral left limbic lingual lobe "
    "lobule medial mesial mfg mid midbrain middle midline mpfc mtg mtl nacc neocortex neocortical nigra nuclei "
    "nucleus occipital occipito occipitotemporal ofc opercular opercularis operculum orbital orbitofrontal pallidum "
    "pallidus paracentral paracingulate parahippocampal paralimbic parietal parieto pars pcc periaqueductal "
    "perirhinal perisylvian pfc planum pole pons postcentral posterior ppc precentral precuneus prefrontal premotor "
    "pulvinar putamen retrosplenial right rostral sma stg striatal striate striatum sts subcortical subgenual "
    "substantia subthalamic sulci sulcus superior supplementary supramarginal tegmental temporal temporale temporo "
    "temporoparietal thalamic thalamus tpj triangularis ventral ventrolateral ventromedial vermis vlpfc vmpfc "
    "wernicke ",
};

}  // namespace metavox
