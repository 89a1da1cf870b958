"""The advisor's cues in French."""

from .language import AdvisorCues

FRENCH = AdvisorCues(
    fillers="une du et ou mais au aux dans sur avec sans pour par est sont il elle je nous vous sa ses leur ce cette "
    "ces qui ne pas jamais toujours tout tous chaque très aussi doit peut préfère veut utilise utilisateur quand",
    months="janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    negation="pas|jamais|sans|aucun~|interdit~",
    lasting="toujours|jamais|chaque|tous les|toutes les|doit|doivent|préfère|quand|règle|il faut|parce",
    historical="depuis|née?|anniversaire|fondée?|acheté|était|à partir",
    agreed="convenue?|décidée?|confirmée?|validée?|demandée?|vérifiée?",
    deadline="jusqu['’](?:au|à|en)|avant le|échéance|date limite|valable",
    passing="temporaire~|pour l['’]instant|congés?|vacances|voyage|rendez-vous|réunion|fermée?|travaux|soldes",
    replacing=r"désormais|maintenant|dorénavant|remplac[ée]~|déménagé|passée? à|migrée?",
    former="au lieu de|ancien~|remplace",
    obsolete=r"^\W*(?:obsolète|périmé)(?=\s*[:\])])|plus d['’]actualité",
    done="(?:termin|envoy|corrig|cré|install|déploy|livr|configur)ée?s?|mise? à jour",
    past_opening=r"j['’]ai \w+",
    progress=r"en cours|prochaine étape|en attente|reste à|pas encore|à faire(?=\s*:)",
    moment="aujourd['’]hui|demain|ce matin|ce soir",
    work_item=r"brouillon|(?:facture|devis) (?:n° ?)?\d+",
    hedge="choses?|trucs?|parfois|peut-être|comme d['’]habitude",
    leftover="inconnu|à définir|à compléter|aucun|vide",
    template="à remplir|remplissez|votre nom|facultatif|le cas échéant",
)
