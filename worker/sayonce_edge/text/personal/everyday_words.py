"""Words that are no name and no password, where a script or a sentence's first capital cannot show that.

They are the closed word classes, and what a phone agent often says. A word that is missing costs a false
alarm only if it stands where a name would. No common first name is here: not आशा, Grace or Will.
"""

from sayonce_edge.text.number_words import MONTHS, ORDINALS
from sayonce_edge.text.numbers import is_number_word
from sayonce_edge.text.personal.name_words import stem_of
from sayonce_edge.text.tokens import romanised, table

ENGLISH = table(
    # Closed classes.
    "a about above across after again against ahead all almost alone along already also although always am",
    "among an and another any anybody anyhow anyone anything anytime anyway anyways anywhere are aren",
    "around as at away back be because been before behind below beside besides between both but by can",
    "cannot could couldn d did didn do does doesn don down during each either else enough even ever every",
    "everybody everyone everything except few for from further furthermore had has hasn have haven he hence",
    "her here hers him his how however i if in indeed inside instead into is isn it its just last later",
    "least less let like likewise ll m many maybe me meanwhile might mine more moreover most much must my",
    "near neither never nevertheless next no nobody none nonetheless nor not nothing now of off often on",
    "once only onto or other others otherwise our ours out outside over overall own per perhaps plus quite",
    "rather re regardless s same shall she should since so some somebody someone something sometimes soon",
    "still such t than that the their them then there thereafter therefore these they this those though",
    "through thus till to together too under unless until up upon us ve very via was wasn we were what",
    "whatever when whenever where whether which while who whom whose why with within without won would yet",
    "you your yours yourself afterwards afterward earlier etc",
    # Courtesies and interjections.
    "ah aha ahh alas allright alright alrighty amazing apologies apology attention awesome aw aww beautiful",
    "best bravo brilliant bye careful caution cheers congrats congratulations cool correct darn dear done",
    "excellent excuse fabulous fair fantastic fine glad good goodbye goodness goodnight gosh got gotcha",
    "great greetings ha haha happy heads hello hey hi hiya hm hmm hmmm hooray howdy huh hurry important",
    "listen look mhm nice nope note notice oh ohh ok okay okey oops ouch pardon perfect please problem",
    "regards relax remember reminder right see sorry sounds splendid super superb sure sweet terrific thank",
    "thanks true ugh uh um umm understood wait warning welcome well whoa whoops wonderful worries worry wow",
    "yay yea yeah yep yes yup sir madam maam ma mam miss mister folks friend friends guys ladies gentlemen",
    # Times.
    "monday tuesday wednesday thursday friday saturday sunday today tomorrow tonight yesterday morning",
    "afternoon evening night noon day week weekend weekday month year hour minute second moment time date",
    "pm january february march july august september october november december holiday diwali christmas eid",
    "holi new old birthday anniversary season",
    # People by role.
    "customer caller client user member patient guest visitor shopper subscriber passenger traveller holder",
    "cardholder policyholder applicant student parent doctor nurse agent advisor adviser executive manager",
    "officer operator representative specialist assistant associate colleague partner driver rider courier",
    "sender receiver recipient seller buyer merchant nominee beneficiary owner staff team family mother",
    "father child children son daughter wife husband spouse men women kid baby person people senior citizen",
    # Business.
    "account address alert amount answer app application appointment balance bill billing book box branch",
    "business call cancel card care cart cash change charge chat check cheque choice claim code complaint",
    "confirm contact coupon credit current debit delivery department deposit desk detail dial discount",
    "email emergency english enter error exchange fee feedback form fund general gift gold help helpline",
    "hindi hold home id info information insurance interest internet invoice item key language limit line",
    "link list loan login mail main marathi medicine menu message mobile money name net news number offer",
    "online option order package parcel password pay payment personal phone pickup pin plan platinum policy",
    "premium prescription press price prime privacy product profile question query quick receipt reception",
    "record refund report request reset result return reward sale saving say security select send service",
    "setting shipment silver speak statement status step stay support system tell term test text ticket tip",
    "track transaction transfer try update verify visit voice voicemail wallet website tamil telugu kannada",
    "bengali gujarati punjabi urdu spanish french german india indian visa mastercard rupay whatsapp google",
    "amazon paytm phonepe flipkart aadhaar aadhar pan passport cardiology radiology pathology dental blood",
    "coffee tea latte mocha espresso cappuccino americano cortado macchiato milk small medium large regular",
    # What is said of a password or a code.
    "able active available blank case close common complete confidential different due easy empty free full",
    "hard inactive incomplete incorrect invalid known long lost mandatory necessary open optional part",
    "private ready safe secret secure sensitive sent set short shown similar simple stolen strong",
    "successful temporary unique unknown valid visible weak wrong written forgotten hidden kept given made",
    "usual essential compulsory responsible possible",
    "ill im ive lets",
    "lastly plus meantime luckily note tip hint example caveat bonus remember beware absolutely exactly",
    "agreed gladly likewise alternatively nowadays overnight online offline outstanding marvellous",
    "marvelous neat grand aye righto bingo voila phew oof yikes oo ooh er erm okie howdy hurray namaskaram",
    "vanakkam salaam bitte perfecto claro vale bueno bien oui ja nein sí gut genau parfait voilà certo bene",
    "obrigado désolé leider",
    "lock block unlock expire change match mismatch fail generate create verify recover share save hack",
    "leak okay compromise wrong fresh old plain straightforward okey private yours unsafe insecure complex",
    "lengthy",
)
ENGLISH_ENDINGS = tuple(
    table(
        "ally tly sly ely dly rly ily ully ngly kly nly bly ing tion sion ment ness logy able ance ence",
        "ied ted ded ked sed ged red ned ved led ced ped wed zed xed",
        "apy gram scopy graphy ics ship",
    )
)
"""They count in a word of five letters or more, so Fred is left."""

_ROMANISED = table(
    "aap aapka aapki aapke aapko aapne aapse apna apni apne main mai mein mera meri mere mujhe hum hamara",
    "hamari hamare humara humari humare hamein hume humne tum yeh ye yah woh wo vah is us iska iske iski",
    "ise uska uske unka unke unki ka ki ke ko se ne par pe tak liye aur ya lekin magar agar toh to bhi hi",
    "sirf kya kaun kab kahan kaise kyun kitna kitne koi kisi kuch sab sabhi hai hain ho hoon hun tha thi",
    "the hoga hogi hua hui gaya gayi gaye raha rahi rahe kar karein kare karen karo kijiye karna karke kiya",
    "diya dijiye bataiye batayein boliye suniye dekhiye rukiye chaliye chalo aaiye dabayein daalein baat",
    "bol haan han haanji nahi nahin na mat ji theek thik achha accha acha bilkul zaroor sahi galat bahut",
    "badhiya shukriya dhanyavaad dhanyawad namaste namaskar namaskaar pranam swagat kripya kripaya maaf",
    "maafi kshama khed afsos badhai mubarak alvida arre are oho wah shabash beshak darasal filhaal vaise",
    "khair isliye aaj kal abhi ab phir fir pehle baad jaldi turant yahan wahan subah shaam raat din dhyan",
    "yaad saavdhan priya grahak mahoday mahodaya bhai bhaiya behen didi dost doston sahab saheb bhaisahab",
    "mitra shubh naam pata khata khate paisa paise madad seva jankari suvidha surakshit gopniya gupt",
    "zaroori naya nayi badal bhej band chalu sakriya amanya manya samapt khatam kamzor mazboot taiyar ank",
    "anko ankon tumcha tumchi tumche tumchya tumhi tumhala aapla aapli aaple aaplya aapan amhi amcha amchi",
    "amche mi aahe aahet ahe hoy bara barobar nakki kara sanga chukicha ani kinva udya aata",
    "samjha samjhi samajh suno dekho ruko batao bolo hanji jee badiya zabardast shandaar umda behtar",
    "behtareen ant aakhir dusra doosra pehla agla saath sach sachmuch asal shayad aksar hamesha dobara",
    "warna varna halanki kyunki jaise yani matlab durbhagya khushkhabri suprabhat sawal jawab shikayat",
    "dawai bima khaas",
    "somvar mangalvar budhvar guruvar shukravar shanivar ravivar itvar santusht sahmat aavashyak anivarya",
    "aasan chhota lamba purana purani bhool bhul darj badla badli nijee niji vaidh avaidh asthayi safal",
)
ROMANISED_ENDINGS = ("iye", "iyega", "ein", "enge", "unga", "ungi", "oonga", "oongi", "ega", "egi")
ROMANISED = frozenset(map(romanised, _ROMANISED - {"priya"}))

DEVANAGARI = table(
    # Hindi: closed classes, auxiliaries and common verbs.
    "मैं मेरा मेरी मेरे मुझे मुझसे मैंने हम हमारा हमारी हमारे हमें हमसे हमने आप आपका आपकी आपके आपको आपने आपसे",
    "तुम तुम्हारा तुम्हारी तुम्हारे तुम्हें तू अपना अपनी अपने यह ये वह वो वे इस उस इन उन इसे उसे इसका इसकी इसके",
    "उसका उसकी उसके उसने उनका उनकी उनके उन्हें उनसे उन्होंने इसमें यही वही जो जिस जिसे जिसके का की के को से ने",
    "में पर तक लिए लिये साथ पास बाद पहले बिना बारे द्वारा और या तथा एवं लेकिन मगर परंतु किंतु अगर यदि तो भी ही",
    "कि क्योंकि इसलिए ताकि वरना अन्यथा हालांकि फिर जब तब अब अभी कभी कब कहां यहां वहां क्या क्यों कैसे कैसा कैसी कौन",
    "किस किससे किसी कोई कुछ सब सभी हर कितना कितनी कितने बहुत ज्यादा अधिक कम थोडा थोडी सिर्फ केवल बस न ना नहीं मत",
    "है हैं हूं हो था थी थे थीं होगा होगी होंगे हुआ हुई हुए गया गई गयी गए रहा रही रहे कर करें करो करना करने करके",
    "किया दिया दें दे लें ले सकता सकती सकते चाहिए बात बोल बताएं दबाएं डालें रखें रहें चुनें भेजें देखें सुनें जाएं",
    "चलो देखो सुनो आओ जाओ बताओ रुको लो वाला वाली वाले ऐसा ऐसे वैसे जैसे जैसा सही गलत ठीक अच्छा अच्छी अच्छे बढिया",
    "हां जी बिल्कुल बिलकुल जरूर अवश्य शायद दरअसल असल फिलहाल खैर बेशक सच सचमुच अरे ओह आह वाह ओहो हम्म शानदार",
    "शुक्रिया धन्यवाद नमस्ते नमस्कार प्रणाम स्वागत कृपया माफ माफी क्षमा खेद अफसोस बधाई मुबारक अलविदा शुभ सुप्रभात",
    "आज कल परसों सुबह शाम दोपहर रात रात्रि दिन समय बजे जल्द जल्दी तुरंत दोबारा हमेशा अंत ध्यान याद सावधान",
    "पहला पहली दूसरा दूसरी तीसरा अगला अगली अगले पिछला पिछली पिछले नया नई नए पुराना पुराने पूरा पूरी पूरे आखिरी",
    # Marathi.
    "मी माझा माझी माझे माझं माझ्या मला आम्ही आमचा आमची आमचे आमचं आमच्या आम्हाला तुम्ही तुमचा तुमची तुमचे तुमचं",
    "तुमच्या तुम्हाला तुम्हांला आपण आपला आपली आपले आपलं आपल्या आपल्याला आपणास तुझा तुझी तुझं तुझे तुला हा हे ह्या ती ते",
    "त्या त्याचा त्याची त्याचे त्याचं त्याला त्याने तिला तिचं तिने त्यांना त्यांचा त्यांची त्यांचे त्यांचं त्यांनी आणि व किंवा",
    "पण जर तर म्हणून म्हणजे कारण मग मात्र तरी तरीही तसेच तसंच शिवाय अन्यथा नाहीतर आता आत्ता नंतर आधी पुन्हा परत",
    "काय कोण कोणाशी कुणाशी कोणी कुठे कधी कसे कसा कशी कसं किती कोणता कोणती कोणते कोणत्या काही सर्व सगळे खूप फक्त",
    "इथे येथे तिथे आहे आहेत आहात आहोत नाही नाहीत नको नका नये होय होता होती होते होतं होईल असे असं असा अशी असेल",
    "झाला झाली झाले झालं केला केली केले केलं करा करू सांगा बोला थांबा पहा पाहा बघा बघ ऐका चला चल घ्या द्या दाबा टाका",
    "ठेवा राहा रहा निवडा भरा पाठवा या जा येईल मिळेल हवे हवा हवी हवं बरं बरे बर बरोबर नक्की नक्कीच छान उत्तम मस्त",
    "खरं खरंच अगदी अर्थात अहो अगं अरेरे वा हं क्षमस्व अभिनंदन आभार आभारी मनःपूर्वक हार्दिक शुभेच्छा दिलगीर दिलगिरी",
    "उद्या काल परवा सकाळ सकाळी दुपार दुपारी संध्याकाळ संध्याकाळी रात्री दिवस वेळ वाजता लवकर लवकरच लगेच सध्या नेहमी",
    "दरम्यान शेवटी प्रथम सर्वप्रथम कदाचित दुर्दैवाने सुदैवाने लक्षात लक्ष काळजी हरकत नवीन नवा जुना जुने पूर्ण पुढील पुढे",
    "सोमवार मंगळवार मंगलवार बुधवार गुरुवार शुक्रवार शनिवार रविवार दिवाळी दिवाली दीपावली होली",
    # People by role, and loans from English.
    "प्रिय आदरणीय माननीय सन्माननीय ग्राहक ग्राहकांनो ग्राहकहो ग्राहकों महोदय महोदया सर मैडम मॅडम मैम साहब साहेब श्रीमान",
    "मित्र मित्रा मित्रांनो मित्रों दोस्त दोस्तों मंडळी भाई भाऊ भैया बहन दीदी ताई दादा काका काकू मावशी आई बाबा मां माता",
    "पिता पापा बेटा बेटी मुलगा मुलगी पती पति पत्नी गुरु सदस्य खातेदार खाताधारक खातेधारक धारक उपभोक्ता रुग्ण मरीज रोगी",
    "यात्री प्रवासी अतिथि पालक डॉक्टर डाक्टर नर्स एजेंट एजंट प्रतिनिधि प्रतिनिधी अधिकारी मैनेजर मॅनेजर व्यवस्थापक",
    "प्रबंधक ड्राइवर ड्रायव्हर चालक सहायक सहाय्यक कर्मचारी व्यक्ति व्यक्ती विशेषज्ञ तज्ज्ञ सहकारी टीम नॉमिनी लाभार्थी",
    "हेलो हैलो हॅलो हलो हाय ओके सॉरी थैंक थँक यू थैंक्स थँक्स प्लीज गुड मॉर्निंग बाय वेलकम कस्टमर केयर केअर",
    # Business.
    "नाम नाव पता पत्ता खाता खाते खातं कार्ड पिन कोड ओटीपी पासवर्ड नंबर क्रमांक संख्या मोबाइल मोबाईल फोन कॉल ईमेल",
    "ऑर्डर पार्सल पैकेज डिलीवरी डिलिवरी डिलिव्हरी बिल पेमेंट भुगतान रिफंड लोन ऋण कर्ज बीमा विमा पॉलिसी चेक रक्कम राशि",
    "पैसे पैसा बैलेंस शिल्लक रिपोर्ट अहवाल जांच तपासणी दवा दवाई औषध औषधे अपॉइंटमेंट बुकिंग टिकट तिकीट सेवा मदद मदत",
    "सहायता जानकारी माहिती सूचना संदेश शिकायत तक्रार समस्या अडचण प्रश्न सवाल उत्तर जवाब विभाग शाखा ऐप ॲप लिंक",
    "आधार पैन पॅन फोटो पासपोर्ट पहचान पत्र ओळखपत्र उम्र आयु वय जन्म तारीख तिथि जन्मतिथि जन्मतारीख हिंदी मराठी अंग्रेजी",
    "इंग्रजी भाषा भारत सुरक्षा चिंता संपर्क प्रतीक्षा इंतजार अनुरोध विनंती आवेदन अर्ज ऑफर छूट सवलत उदाहरण उदाहरणार्थ",
    "क्रेडिट डेबिट बचत ऑनलाइन ऑनलाईन वेबसाइट मेनू विकल्प पर्याय क्षण मिनट मिनिट दुर्भाग्य खुशखबरी बातमी",
    # What is said of a password or a code.
    "चुकीचा चुकीची चुकीचे चूक योग्य अयोग्य वैध अवैध मान्य अमान्य गोपनीय गुप्त सुरक्षित असुरक्षित आवश्यक जरूरी अनिवार्य",
    "गरजेचा गरजेचे कमजोर कमकुवत मजबूत छोटा लहान लंबा मोठा आसान सोपा सक्रिय निष्क्रिय बंद चालू सुरू शुरू समाप्त खत्म",
    "कालबाह्य लॉक ब्लॉक रीसेट रिसेट सेट अपडेट बदल भेज दर्ज तैयार तयार उपलब्ध सफल यशस्वी अलग वेगळा अस्थायी तात्पुरता",
    "अंक अंकी अंकों अक्षर निजी खाजगी वैयक्तिक रद्द पंजीकृत नोंदणीकृत सत्यापित स्पष्ट समझ समजले समजलं कळलं कळले",
    "नोंद चालेल हरकत समजा बेहतर बेहतरीन यानी मतलब आखिर अक्सर दोनों दोघे दुसरा दुसरी पहिला सूची यादी दुकान घर",
    "ਹਾਂ ਧੰਨਵਾਦ ਨਹੀਂ ਠੀਕ ਹੈ ਅਕਾਲ",
    "समझी समझे देखती देखता बताती बताता",
    "संतुष्ट सहमत इच्छुक व्यस्त मौजूद मौजूदा निश्चित परेशान खुश बीमार गर्भवती विवाहित शाकाहारी भारतीय नागरिक वरिष्ठ",
    "ज्येष्ठ पात्र समाधानी उत्सुक आजारी गरोदर मोकळे फ्री घरी बाहर बाहेर लाइन लाईन नौकरीपेशा वेतनभोगी पगारदार निवृत्त",
    "एक्सपायर एक्स्पायर जनरेट मैच हैक चोरी वेरिफाई व्हेरिफाय कन्फर्म कैंसल कॅन्सल अधूरा अपूर्ण अपुरा रिक्त खाली रिकामा",
    "संवेदनशील महत्वपूर्ण महत्त्वपूर्ण महत्त्वाचा महत्त्वाची महत्त्वाचे विशेष खास सामान्य सरल मुश्किल कठीण अवघड मुफ्त मोफत",
    "शुल्क ब्याज व्याज किस्त हप्ता ठेव लेनदेन व्यवहार स्टेटमेंट पासबुक चेकबुक केवाईसी केवायसी सामान वस्तू उत्पाद पावती रसीद",
    "कागदपत्रे दस्तावेज कारण स्थिति स्थिती विवरण तपशील असुविधा गैरसोय धैर्य संयम सहयोग सहकार्य दुर्भाग्यवश बढ़िया बढिया",
    "शेतकरी किसान विद्यार्थी छात्र नागरिकहो सभासद हितचिंतक बंधू भगिनी साथी महाशय मालक मालिक प्रयोक्ता उपयोगकर्ता",
    "वापरकर्ता",
    "गार्ड चौकीदार राइडर रिसेप्शन",
    "आला आली आले आलं गेला गेली गेले गेलं दिला दिली दिले म्हणाला म्हणाले चांगला चांगली चांगले",
    "जावो असो सावकाश",
)
DEVANAGARI_ENDINGS = tuple(
    table(
        "िए िये इए इये एं ेंगे ेगा ेगी एगा एगी ूंगा ूंगी ाओ ियों ाओं कों साठी च्या मध्ये बद्दल मुळे पर्यंत पासून नुसार",
        "प्रमाणे ल्यास ल्यावर ण्यात ण्यास तील णार लेला लेली लेले लेलं ायचे ायचा ायची ायचं ायला ताय तोय तेय तात ावे",
        "ूया पूर्वक वश ांनो वारी",
    )
)
EVERYDAY = ENGLISH | DEVANAGARI | ORDINALS | (MONTHS - table("april may june jan"))


def is_everyday(key: str) -> bool:
    if key in EVERYDAY:
        return True
    if key[0] > "\u024f":
        stem = stem_of(key).removesuffix("ा")
        is_inflected = len(stem) > 3 and stem in EVERYDAY
        return is_inflected or key[1:].endswith(DEVANAGARI_ENDINGS) or is_number_word(key)
    return (
        key.removesuffix("s") in EVERYDAY
        or (len(key) > 4 and key.removesuffix("s").endswith(ENGLISH_ENDINGS))
        or key.endswith(ROMANISED_ENDINGS)
        or romanised(key) in ROMANISED
        or is_number_word(key)
    )
