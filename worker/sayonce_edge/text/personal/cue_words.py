"""The words that announce a secret, a birth date, an age, an address or a balance."""

from sayonce_edge.text.tokens import table

YOUR = table(
    "your yours his her aapka aapki aapke apka apki apke aapko aap aapne tumcha tumchi tumche tumchya aapla",
    "you आप आपका आपकी आपके आपको आपने तुम्ही तुमचा तुमची तुमचे तुमचं तुमच्या तुम्हाला आपला आपली आपले आपलं आपल्या आपण",
    "aapse apko apse tumhala आपसे आपल्याला तुमच्याकडे तुमच्याकडून आपल्याकडून",
)
YOURS = YOUR - table("you aap आप तुम्ही आपण")
LAST_VERBS = table("hai aahe ahe है आहे असा")
OUR = table("our hamara hamari hamare humara humari amchi amcha हमारा हमारी हमारे आमचा आमची आमचे आमचं आमच्या")
STAFF = table(
    "technician engineer driver rider agent executive courier team nurse doctor phlebotomist lineman wireman",
    "plumber electrician partner boy staff representative van bus ambulance karmchari karamchari pratinidhi",
    "टेक्नीशियन टेक्निशियन तकनीशियन तंत्रज्ञ इंजीनियर इंजिनिअर इंजिनियर अभियंता कर्मचारी प्रतिनिधि प्रतिनिधी एजेंट एजंट",
    "ड्राइवर ड्रायव्हर लाइनमैन लाईनमन वायरमन नर्स डॉक्टर टीम पथक बॉय गाडी बस माणूस",
)
"""After "our", one of these goes to the caller's address, so the address is not the business's."""

# Secrets
PASSWORDS = table(
    "password passcode passphrase passwort kennwort contraseña senha username codeword",
    "पासवर्ड पासकोड संकेतशब्द परवलीचा यूजरनेम युजरनेम",
)
"""The secret may be in words."""
PASSWORD_OPENERS = table(
    "happy silver gold sweet cool good coffee tea milk beautiful lovely small large quick super morning",
    "night welcome hello home baby monday friday sunday",
)
"""Everyday words that begin a password if an unusual one follows."""
ANSWERS = table("answer word phrase name jawab javab uttar naam उत्तर जवाब शब्द नाम नाव")
SECURITY = table(
    "security secret memorable maiden pet recovery suraksha gupt सुरक्षा सिक्योरिटी सिक्युरिटी गुप्त माहेरचे पालतू",
    "पाळीव",
)
"""With one of these, an answer or a name is a password."""
CODES = PASSWORDS | table(
    "pin mpin tpin otp cvv cvc code id pnr plate token reference ref ending ends digits código codice kod",
    "codes pins otps passcodes passwords códigos codici कोड्स",
    "код पिन एमपिन ओटीपी सीवीवी सीव्हीव्ही कोड आईडी आयडी पीएनआर टोकन संकेतांक संदर्भ रेफरेंस प्लेट",
    "কোড পিন ওটিপি કોડ પિન ਕੋਡ ਪਿੰਨ குறியீடு பின் కోడ్ పిన్ ಕೋಡ್ ಪಿನ್ കോഡ് പിൻ କୋଡ ପିନ کوڈ پن رمز الرمز رمزك",
)
NUMBER_LABELS = table("number no num nambar kramank sankhya नंबर नं क्रमांक क्र संख्या")
NUMBERED = table(
    "account card order booking policy ticket tracking complaint claim customer consumer patient member",
    "membership vehicle car bike registration licence license passport pan aadhaar aadhar loan locker case",
    "confirmation application consignment docket shipment parcel transaction invoice cheque file bed seat",
    "khata khate gaadi gadi खाता खाते कार्ड ऑर्डर बुकिंग पॉलिसी टिकट तिकीट ट्रैकिंग ट्रॅकिंग शिकायत तक्रार ग्राहक",
    "वाहन गाडी गाडीचा पासपोर्ट पैन पॅन आधार लॉकर आवेदन अर्ज पार्सल खात्याचा ऑर्डरचा तक्रारीचा रुग्ण नोंदणी",
    "mobile phone मोबाइल मोबाईल फोन",
)
"""A number is private after one of these and "number"."""
LAST = table(
    "last final aakhri akhri aakhiri aakhir ant आखिर antim shevatche आखिरी आखरी अंतिम शेवटचे शेवटच्या शेवटी अंत"
)
ENDING_AFTER = table("समाप्त खत्म संपणाऱ्या संपणारे संपणारा संपणारं संपतो संपते khatam samapt ending end")
DIGIT_LABELS = table("digits ank अंक आकडे")
SECRET_CUES = DIGIT_LABELS | CODES | NUMBER_LABELS | LAST | ENDING_AFTER
PUBLIC_CODES = table(
    "error status country area dialling dialing std isd promo coupon discount offer dress ifsc branch short",
    "एरर त्रुटि प्रोमो कूपन ऑफर शाखा",
    "flight train product item",
)
LINKS = NUMBER_LABELS | table(
    "is was are be as in with to now reads set reset changed has been will s hai hain aahe है हैं आहे आहेत",
    "ist lautet es est é è هو",
)
"""What may stand between a cue and its value."""
POINTING = table(
    "it that this here s is was ll be will would so okay ok again once more now the new one reads goes",
    "i repeat woh wo vo voh yeh ye yah hai hain to toh ha aahe ahe asa phir se",
    "वह वो यह ये है हैं फिर से तो ती ते हा ही हे आहे असा अशी असे पुन्हा",
)
"""All that a sentence holds besides a value that the sentence before it announced: "It is 482."."""
UNITS = table(
    "digit digits character characters letter letters number numbers time times attempt attempts tries try",
    "second seconds minute minutes min mins hour hours day days week weeks month months year years step",
    "steps am pm a p o percent working business more of st nd rd th factor use item items km star stars",
    "ank anko ankon anki baar bar minat ghante din mahine saal baje अंक अंकी अंकों अंकांचा अंकांचे अंकीय आकडी डिजिट",
    "अक्षर अक्षरों अक्षरे अक्षरी अक्षरांचा बार वेळा वेळ वेळेस सेकंड सेकंद मिनट मिनटों मिनिट मिनिटे मिनिटं मिनिटांत",
    "मिनिटांसाठी मिनिटांनी मिनिटात घंटे घंटों तास तासांत दिन दिनों दिवस दिवसांत दिवसांनी महीने महिने साल वर्ष वर्षे",
    "बजे वाजता प्रतिशत टक्के",
    "सेकंदांत सेकंदात सेकंदांसाठी मिनिटांमध्ये मिनिटांपर्यंत मिनिटांतच तासांसाठी तासात तासांनी दिवसात दिवसांसाठी",
    "महिन्यांनी महिन्यांत महीनों वेळेला प्रयास प्रयासों प्रयत्न प्रयत्नांनंतर चुकीच्या गलत संदेश अंकात अंकांत अंकांची आकड्यांचा",
    "wrong incorrect failed unsuccessful chances easy simple galat ghanton dino dinon minto koshish akshar",
)
ENTERING = table("use enter type key input quote give show tell say mention share")
"""Before a code that has no other cue: "use 904 to open the locker"."""
ENTERING_AFTER = table(
    "daalein dalein daaliye daliye daalo daalkar darj bataiye batayein bataen bata dikhaiye likhiye",
    "डालें डालिए डालिये डालकर डाल दर्ज बताइए बताइये बताएं बता दिखाइए दिखाएं लिखें टाइप टाका टाकून सांगा दाखवा वापरा",
    "taka sanga प्रविष्ट",
)
KEYPAD = table(
    "press dial option dabayein dabaye dabaen dabaiye dabayen daba दबाएं दबाइए दबाये दबायें दबाए दबाकर दाबा",
    "दाबून डायल",
)

# Births and ages
BIRTH = table(
    "birth born birthday birthdate dob janm janam janma janmatithi janmtithi janmdin janamdin janmatarikh",
    "paida geboren geburtsdatum naissance né née nacimiento nació nascimento nascita पैदा वाढदिवस बर्थ बर्थडे",
    "डीओबी",
)
BIRTH_STEMS = tuple(
    table("जन्म वाढदिवस पैदाइश janm janam paidaish জন্ম જન્મ ਜਨਮ பிறந்த పుట్టిన ಜನ್ಮ ಹುಟ್ಟಿದ ജനന ଜନ୍ମ پیدائش ميلاد")
)
LAST_CENTURY = table("nineteen unnis unnees unees unis ekonisshe ekonishe उन्नीस एकोणीसशे एकोणिसशे एकोणीस")
AGE = table("age aged umar umr umra aayu ayu vay उम्र उमर आयु वय")
TURNING = table("turned turning turns")
YEARS = table("year years saal sal varsh varshe साल वर्ष वर्षे वर्षं बरस")
OF_AGE = table("वर्षीय वर्षांचे वर्षांचा वर्षांची वर्षांच्या")
LIMITS = table(
    "above below over under least minimum maximum must should older younger between if unless limit only",
    "patients children customers citizens adults anyone kids example format such agar kam zyada jyada adhik",
    "upar chahiye अधिक ज्यादा कम ऊपर न्यूनतम अधिकतम चाहिए अगर यदि किमान कमाल जास्त कमी पेक्षा वर्षांपेक्षा असावे",
    "असल्यास जर आवश्यक उदाहरण उदाहरणार्थ जैसे jaise उदा",
)
"""With one of these, an age is a rule and a date is an example."""

# Addresses
STREETS = table(
    "road rd street st avenue ave lane ln drive boulevard blvd terrace crescent court close way place",
    "square highway marg path gali galli chowk cross straße strasse रोड मार्ग पथ गली गल्ली चौक रस्ता लेन स्ट्रीट",
    "grove mews parade parkway",
)
AREAS = table(
    "nagar colony society apartment apartments residency enclave vihar heights towers tower niwas nivas",
    "sadan bhavan bhawan chawl wadi peth layout villa villas gardens park complex building mohalla kunj",
    "bagh नगर कॉलोनी कालोनी कॉलनी सोसायटी सोसाइटी अपार्टमेंट अपार्टमेंट्स रेसिडेन्सी रेजीडेंसी एन्क्लेव विहार हाइट्स टावर",
    "टॉवर निवास सदन भवन चाळ वाडी पेठ पार्क बिल्डिंग मोहल्ला कुंज बंगला आळी",
    "basti estate बस्ती वस्ती वसाहत",
)
PLACE_STEMS = tuple(table("रोडव रस्त्याव सोसायटी कॉलनी अपार्टमेंट नगरम नगरा पेठे चाळी गल्ली निवासा चौका"))
PLACE_ENDINGS = tuple(
    table("nagar wadi ganj puram pura straße strasse नगर वाडी गंज पुरम पुरा नगरमध्ये नगरात वाडीत पेठेत")
)
DWELLINGS = table(
    "flat apartment apt house plot bungalow villa door quarter makaan makan ghar gali sector",
    "फ्लैट फ्लॅट मकान घर सदनिका प्लॉट बंगला क्वार्टर गली गल्ली सेक्टर खोली",
    "shop dukaan dukan ward gala दुकान शॉप गाळा वार्ड वॉर्ड",
)
NEEDS_LABEL = table("house door ghar घर quarter खोली shop dukaan dukan ward gala दुकान शॉप वार्ड वॉर्ड")
"""These take "number" before theirs."""
DISTRICTS = table(
    "village taluka tehsil district gaon jila zila मुक्काम पोस्ट तालुका तहसील जिला जिल्हा गांव ग्राम",
    "mauje mukkam gram मौजे मौजा",
)
POSTCODES = table("postcode pincode zip zipcode postal पिनकोड")
ADDRESS = table("address pata patta पता पत्ता पते पत्त्यावर एड्रेस")
HOMES = table("home house residence ghar makaan makan घर मकान निवास")
RESIDING = table("live lives living reside resides stay rehte rehti rahte रहते रहती राहता राहतात निवासी")
DELIVERY = table(
    "deliver delivered delivering delivery ship shipped shipping sent send pickup pick parcel package order",
    "डिलीवरी डिलीवर डिलिवरी डिलिव्हरी डिलिव्हर पार्सल ऑर्डर पहुंचा पोहोचेल पोहोचवले पाठवले भेजा",
)
PREMISES = table(
    "branch office clinic store shop hospital atm showroom centre center hub warehouse lab outlet shakha",
    "dukaan dukan शाखा शाखेचा शाखेत कार्यालय ऑफिस क्लिनिक क्लीनिक दुकान स्टोर अस्पताल दवाखाना रुग्णालय एटीएम केंद्र",
)

# Balances
MONEY = table(
    "balance owe outstanding dues due bill emi salary refund premium amount limit instalment installment",
    "credited debited bakaya baaki baki rakam rashi kist shillak jama बैलेंस बॅलन्स शिल्लक थकबाकी बकाया बाकी शेष",
    "राशि रकम रक्कम बिल ईएमआई ईएमआय किस्त हप्ता पगार वेतन जमा",
    "payment fee fees fine penalty loan deposit cashback recharge pension rent bhugtan bhugtaan jurmana",
    "भुगतान पेमेंट भरणा फीस फी शुल्क जुर्माना दंड लोन कर्ज कर्जाचे कर्जाचा ठेव कैशबैक कॅशबॅक रिचार्ज पेंशन पेन्शन",
    "रिफंड परतावा प्रीमियम किराया भाडे ओवरड्राफ्ट ओव्हरड्राफ्ट overdraft overdrawn arrears mortgage",
)
COUNTED = table("payment loan deposit recharge bill भुगतान पेमेंट लोन कर्ज रिचार्ज बिल")
"""A small number before one of these counts it: "आपके दो लोन"."""
PAYING = table(
    "pay paid received sent spent withdrew withdrawn transferred refunded charged borrowed deposited",
    "mile mila bheje bhare bharne kate nikale chukane मिले मिला भेजे भरे भरने कटे काटे निकाले चुकाने चुकाए",
    "मिळाले पाठवले भरले भरायचे भरावे भरा काढले कापले वजा",
)
PURSES = table("account wallet card khate khaate khatyat वॉलेट खाते खात्यात खात्यातून खात्यावर कार्ड")
ABOUT_MONEY = MONEY | PURSES | PAYING
UP_TO = table("upto up minimum maximum least above over tak तक पर्यंत किमान न्यूनतम अधिकतम")
