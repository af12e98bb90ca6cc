"""The words that stand around a person's name, and the commonest names."""

import re

from sayonce_edge.text.tokens import table

TITLES = table(
    "mr mrs ms miss mx mister dr doctor prof professor shri shree sri smt shrimati sushri kumari adv master",
    "herr frau monsieur madame mme señor señora sr sra senhor senhora signor signora",
    "श्री श्रीमती श्रीमान श्रीयुत सुश्री सौ कु कुमारी चि डॉ डा डॉक्टर प्रा मिस्टर मिसेज मिसेस मिस",
    "শ্রী শ্রীমতী શ્રી શ્રીમતી ਸ਼੍ਰੀ திரு திருமதி శ్రీ శ్రీమతి ಶ್ರೀ ಶ್ರೀಮತಿ ശ്രീ ശ്രീമതി ଶ୍ରୀ جناب محترمہ السيد السيدة",
)
TITLES_WITH_STOP = table("सौ कु चि डा प्रा")
"""Without a stop these are other words: सौ is a hundred."""
GREETINGS = table(
    "hello hi hey hiya dear thanks welcome bye goodbye sorry morning afternoon evening congratulations",
    "congrats birthday okay ok alright namaste namaskar namaskaar pranam dhanyavaad dhanyavad dhanyawad",
    "dhanyawaad shukriya hola gracias bonjour merci hallo danke ciao grazie olá obrigado obrigada",
    "नमस्कार नमस्ते प्रणाम प्रिय आदरणीय धन्यवाद शुक्रिया हेलो हैलो हॅलो हलो हाय सुप्रभात अभिनंदन सॉरी ओके मॉर्निंग",
    "बरं अच्छा शुभेच्छा शुभकामनाएं",
)
TWO_WORD_GREETINGS = frozenset(
    tuple(pair.split("_"))
    for pair in table(
        "thank_you welcome_back welcome_aboard hi_there hello_again take_care well_done good_night good_day",
        "so_much theek_hai thik_hai badhai_ho maaf_kijiye स्वागत_है स्वागत_आहे ठीक_है ठीक_आहे बधाई_हो माफ_करा",
        "माफ_कीजिए माफ_कीजिये क्षमा_करें शुभ_सकाळ शुभ_प्रभात शुभ_संध्या शुभ_संध्याकाळ शुभ_दुपार मुबारक_हो",
    )
)
HONORIFICS = table(
    "ji jee sahab saheb sahib saab bhai bhaiya ben behen didi tai kaka bhau garu sir madam maam mam ma",
    "जी साहब साहेब सर मैडम मॅडम मैम ताई भाऊ काका काकू दादा मावशी आजी आजोबा वहिनी बाई भाई भैया दीदी बहन",
    "यांना यांनी यांचा यांची यांचे यांचं यांच्या यांच्याशी यांच्याकडे यांच्यासाठी यांच्याकडून यांच्यासोबत ह्यांना ह्यांचा",
    "ह्यांची ह्यांचे ह्यांच्या গারু గారు ಅವರೇ அவர்களே ਜੀ صاحب صاحبہ",
)
JOINED_HONORIFICS = ("साहेब", "ताई", "राव", "भाऊ", "काका", "काकू", "बाई", "दादा", "मॅडम", "जी", "भाई", "बेन")
NOT_JOINED = table("काळजी निष्काळजी भाजी सब्जी एलर्जी ॲलर्जी ऍलर्जी अर्जी मर्जी निजी अंग्रेजी इंग्रजी ऐवजी", "रोजी")
CASE_ENDINGS = tuple(table("च्याशी च्या साठी कडून कडे सोबत शी ला ना नी ने चा ची चे चं"))
"""Marathi writes these as part of the name."""

NAME_LABELS = table("name named surname naam naav nav नाम नाव नांव आडनाव उपनाम सरनेम")
ROLES = table(
    "patient nominee beneficiary payee holder cardholder policyholder applicant recipient receiver sender",
    "guarantor customer passenger guest son daughter wife husband spouse mother father brother sister child",
    "baby neighbour neighbor driver rider partner agent manager technician mareez mariz beta bete beti",
    "patni मरीज रोगी रुग्ण पेशंट नॉमिनी लाभार्थी वारसदार खातेदार खाताधारक खातेधारक प्राप्तकर्ता बेटा बेटे बेटी पत्नी पति",
    "पती मुलगा मुलगी वडील पिता ड्राइवर ड्रायव्हर",
    "student pupil छात्र छात्रा विद्यार्थी विद्यार्थिनी उपभोक्ता",
    "padosi पडोसी शेजारी बहन भाई",
)
RELATIVES = table("बेटा बेटे बेटी पत्नी पति पिता माता मां बहन भाई पती मुलगा मुलगी वडील आई बहीण भाऊ")
ROLES |= RELATIVES - table("आई")  # In Hindi it means "came".
HOLDERS = table("nominee beneficiary payee holder cardholder policyholder applicant recipient guarantor")
COPULAS = table("is was are as hai hain he aahe ahe है हैं आहे आहेत असे असं ist lautet es est é è")
SPEAKERS = table("my mera meri majhe maza majha our hamara मेरा माझे माझं माझा हमारा हमारे हमारी आमचे आमच्या")
"""An agent's own name is the same for every caller."""
SELVES = table("main mai mein mi मैं मी")
LISTENERS = table("you aap tumhi aapan आप तुम्ही आपण")
SPEAKING = table("बोल बोलत बोलताय बोलता बोलतोय बोलतेय बात bol bolat boltay baat")
SPEAKS_WITH = table("speaking speak talking talk chatting")
BEFORE_PERSON = table("to for by with of under that is was are as called")
HEALTH = table(
    "test tests report reports result results biopsy diagnosis diagnosed scan surgery prescription positive",
    "negative blood cancer hiv diabetes pregnancy pregnant chemotherapy dialysis insulin mri",
    "treatment रिपोर्ट अहवाल जांच तपासणी चाचणी बायोप्सी सर्जरी ऑपरेशन शस्त्रक्रिया कैंसर कर्करोग मधुमेह डायबिटीज एचआईवी",
    "एचआयव्ही टीबी शुगर पॉजिटिव पॉझिटिव्ह निदान",
    "colonoscopy endoscopy ultrasound sonography therapy infection dose medication vaccination vaccine",
    "tumour tumor thyroid cholesterol admitted discharged discharge biopsy ilaaj dawai jaanch",
    "tb asthma दमा क्षयरोग थायराइड थायरॉईड सोनोग्राफी एमआरआई एमआरआय",
)
FINDINGS = table(
    "positive negative abnormal normal high low diagnosed पॉजिटिव पॉझिटिव्ह नेगेटिव निगेटिव निगेटिव्ह सामान्य",
    "नॉर्मल बढा बढी वाढली वाढले निदान",
    "diabetes cancer tb hiv asthma dengue मधुमेह डायबिटीज कैंसर कर्करोग टीबी दमा डेंगू क्षयरोग",
    "fracture tumour tumor infection anaemia anemia jaundice typhoid malaria pneumonia pregnant garbhvati",
    "फ्रैक्चर फ्रॅक्चर ट्यूमर गांठ गाठ संक्रमण संसर्ग इन्फेक्शन एनीमिया पीलिया कावीळ टाइफाइड टायफॉइड मलेरिया निमोनिया",
    "न्यूमोनिया पथरी मुतखडा गर्भवती गरोदर",
)
HEALTH |= FINDINGS - table("normal high low सामान्य नॉर्मल बढा बढी वाढली वाढले")
BODY = table(
    "vitamin lipid liver kidney urine dengue malaria hepatitis ray pap",
    "खून रक्त रक्ताचा रक्ताची पेशाब लघवीची आंख आंखों दिल कोरोना कोविड थायराइड khoon covid",
)
ACTS_ON_PERSON = table(
    "add added tell told ask asked inform informed remind reminded paid meet met refer referred admitted",
    "discharged notify notified thank let booked examined treated",
)
RECEIVING = table(
    "received signed collected accepted picked opened held handed gave given paid spoke",
    "delivered sent transferred",
)
PLACES = table(
    "mumbai delhi pune nagpur nashik thane bengaluru bangalore chennai hyderabad kolkata ahmedabad jaipur",
    "lucknow surat indore bhopal patna noida gurgaon gurugram kochi goa kolhapur chandigarh maharashtra",
    "gujarat karnataka kerala punjab rajasthan pradesh bengal nadu london york मुंबई दिल्ली पुणे नागपूर नाशिक",
    "जयपुर लखनऊ महाराष्ट्र",
)
"""Large places, which an agent names to every caller."""
BRAND_WORDS = table(
    "blue green red black white golden royal fresh smart swift speedy fast rapid star sun sunrise city",
    "metro national united global first classic basic max pro elite privilege signature select family daily",
    "big basket dart american fixed saver secure wellness voter identity independence republic lanka navi",
    "delhivery shiprocket ekart fedex zomato swiggy uber ola airtel jio apple android",
)
"""Businesses and products are named with these. A person who is, such as Mr White, needs a title."""
ABOUT_BUSINESS = table(
    "welcome choosing shopping reached upgrade upgraded switch download swagat taraf visit",
    "banking flying staying travelling contacting using",
)
HANDED = table(
    "भेज भेजे भेजा भेजी दे दिया दिए सौंप सौंपा ट्रांसफर मिल मिला bhej bheje bheja de diya diye saunp transfer"
)
BELONGINGS = table(
    "prescription reservation package policy cheque",
    "पार्सल ऑर्डर अपॉइंटमेंट बुकिंग दवा दवाई पैकेज चेक parcel order appointment booking dawai",
    "खाता कार्ड नंबर पॉलिसी रिपोर्ट khata account",
)

ORGANISATIONS = table(
    "bank clinic hospital hospitals pharmacy medical medicals health healthcare diagnostics lab labs care",
    "store stores shop mart market supermarket bazaar bazar mall traders jewellers sweets electronics",
    "motors courier couriers express logistics cargo post finance financial capital insurance life mutual",
    "telecom airlines airways travels hotel inn restaurant cafe kitchen venue university college school",
    "institute ltd limited pvt inc company group services solutions centre center support team foundation",
    "trust pay road street marg nagar avenue boulevard lane chowk station airport park branch jayanti",
    "apartments बैंक बँक क्लिनिक क्लीनिक अस्पताल हॉस्पिटल रुग्णालय दवाखाना फार्मेसी फार्मसी मेडिकल लैब लॅब डायग्नोस्टिक्स",
    "स्टोर स्टोअर स्टोअर्स स्टोर्स मार्ट बाजार मॉल ज्वेलर्स ट्रेडर्स कूरियर कुरियर कुरिअर एक्सप्रेस एक्स्प्रेस फाइनेंस फायनान्स",
    "इंश्योरेंस कंपनी होटल हॉटेल सहकारी पतसंस्था सेंटर केंद्र रोड मार्ग नगर चौक स्टेशन मंदिर जयंती चतुर्थी योजना किराणा",
    "plaza complex tower towers square point practice dental chemist chemists mobiles foods textiles",
    "furniture fashion fashions bakery dairy pathlabs wing ward desk department app",
    "हेल्थ हेल्थकेयर हेल्थकेअर केयर केअर पैथोलॉजी पॅथॉलॉजी डेंटल लॉजिस्टिक्स स्वीट्स बेकरी डेयरी डेअरी",
    "सुपरमार्केट इलेक्ट्रॉनिक्स भंडार भांडार वस्त्रालय औषधालय चिकित्सालय नर्सिंग ग्रामीण अर्बन",
    "chaturthi utsav puja navami purnima उत्सव नवमी पूर्णिमा पौर्णिमा",
)
ORGANISATION_STEMS = tuple(
    table("बँके क्लिनिक हॉस्पिटल रुग्णालया दवाखान्या स्टोअर मार्ट कुरिअर कुरियर मेडिकल फार्मसी ज्वेलर्स बाजार शाखे")
    | table("चतुर्थी जयंती उत्सव नवमी पौर्णिमे पूर्णिमा विसर्जन योजने मंदिरा")
)

AFTER_FIRST_NAME = table("सिंह सिंग खान जैन शाह शहा देवी राव मोरे काळे कदम माने राणे दास")
"""Surnames that are other words too."""

COMMON_NAMES = table(
    "aakash aarav aarti aasha abdul abhay abhishek acharya adam aditi aditya agarwal agrawal ahmed aisha",
    "ajay ajit akash akshay alan alex alexander ali alice allen alok aman amanda amar amit amol amrita",
    "amruta amy anand ananya anderson andrew angela aniket anil anirudh anita anjali anjum ankit ankita",
    "anna anne ansari anu anupama anuradha anurag anusha anushka aparna apte archana arif arjun arora arun",
    "arvind aryan asha ashish ashok ashwin ashwini atul avinash ayesha ayush bajwa banerjee bansal barbara",
    "ben bhat bhatia bhatt bhavna bhosale bose brian campbell carlos carol carter catherine chakraborty",
    "charles charlotte chatterjee chaudhary chauhan chavan chen chetan chopra choudhary chowdhury chris",
    "christopher claire clark collins daniel david davis deborah deepa deepak deepali deepika desai",
    "deshmukh deshpande dhruv dilip dinesh divya diya dubey dutta edward elena elizabeth emily emma eric",
    "evans faisal farah farhan farida fatima fernandes gaikwad gandhi ganesh garcia gaurav gauri gayatri",
    "geeta george ghosh gill girish gita gokhale gopal goswami govind gowda goyal gupta gurpreet hannah",
    "harish harpreet harris harry harsh harsha hegde helen hemant henry hernandez hussain imran irfan isha",
    "ishaan iyengar iyer jack jackson jacob jadhav jain james jane jason jaya jennifer jessica jha jim joe",
    "john johnson jonathan jones joseph joshi julia jyoti kabir kadam kajal kamal kamala kamat kamble",
    "kapadia kapil kapoor karan karen karthik kartik kate kaur kavita kavya keerthi ketan kevin khan khanna",
    "kim kiran kishore kohli komal krishna krishnan kulkarni kumar kunal lakshmi lalit lata laura lee lewis",
    "liam linda lisa lopez lucy luke madhav madhuri mahajan mahendra mahesh malhotra malik mamta manish",
    "manisha manju manoj manpreet mansi margaret maria martin martinez mary mathur matthew mayur meena",
    "meenakshi meera megan megha mehta menon michael michelle mike milind miller mishra mitchell mittal",
    "mohammad mohammed mohan mohit monika moore morgan muhammad mukesh mukherjee mukul murphy naidu naik",
    "nair nancy nandini naresh natalie naveen navin nayak neelam neeraj neha nguyen nicole nidhi nikhil",
    "nikita nilesh nirmala nisha nitin noah oliver olivia omar omkar padma pallavi pandey pankaj parekh",
    "patel patil patricia patrick paul pawar payal peter pillai pooja poonam prabhu prachi pradeep prakash",
    "pranav prasad prashant pratik praveen pravin preeti priti priya priyanka qureshi rachel radha radhika",
    "raghav rahman rahul rajan rajeev rajendra rajesh rajiv raju rakesh raman ramesh rana rani rao rashmi",
    "rathore ravi rawat rebecca reddy reena rehana rekha richard ritika ritu riya robert roberts robinson",
    "rodriguez rohan rohini rohit roy ruchi rupali ryan sachin sagar sahil saini sakshi salim salma sam",
    "samantha sameer samuel sana sandeep sandhu sandra sangeeta sanjay santosh sapna sara sarah sarita",
    "satish saurabh savita sawant saxena seema sethi shah shaikh shalini shankar sharad sharma sharon",
    "sheikh shetty shilpa shinde shivam shivani shobha shreya shruti shubham shukla shweta siddharth",
    "siddiqui simon simran singh sinha smita smith sneha sonal sonali sonia sophia sophie srinivas",
    "srivastava stephen steve steven subhash subramanian sudha sujata suman sumit sunil sunita supriya",
    "suraj suresh susan sushila sushma swati tanvi tanya tarun taylor tejas thakur thomas thompson tiwari",
    "tom tripathi trivedi tushar uma umesh usha vaibhav vaishali vandana varsha varun venkat venkatesh",
    "verma victoria vidya vijay vikas vikram vinay vineet vinod vishal vivek wang william williams wilson",
    "wright yadav yash yogesh yusuf zainab zara zoya",
    "अंकित अंकिता अंजलि अंजली अंसारी अक्षय अग्रवाल अजय अजित अजीत अतुल अदिति अदिती अनन्या अनिकेत अनिता अनिल",
    "अनीता अनुज अनुराग अनुराधा अनुष्का अपर्णा अब्दुल अभय अभिजित अभिजीत अभिषेक अमन अमित अमृता अमोल अय्यर",
    "अरविंद अरुण अरोडा अर्चना अर्जुन अलका अली अविनाश अशोक अश्विनी अहमद आदित्य आपटे आयशा आरव आलोक आशिष आशीष",
    "इमरान इरफान ईशा उमा उमेश उषा ओंकार कपिल कपूर कमला कमलेश करण कांबळे काजल कार्तिक किशोर कुणाल",
    "कुमार कुरैशी कुलकर्णी कृष्णा केतकी केतन केदार केळकर कोमल कोहली कौर खन्ना गणेश गांगुली गाडगीळ गायकवाड",
    "गायत्री गावडे गिरीश गीता गुप्ता गोखले गोपाल गोयल गोविंद गौरव गौरी घोरपडे चटर्जी चव्हाण चेतन चोपडा",
    "चौधरी चौहान जगताप जगदीश जयश्री जया जाधव जोगळेकर जोशी झा ठाकरे ठाकुर तन्वी तिवारी तुषार तेजस",
    "त्रिपाठी त्रिवेदी दिनेश दिलीप दिव्या दीपक दीपा दीपाली दीपिका दुबे देशपांडे देशमुख देसाई नंदिनी नरेंद्र",
    "नरेश नाईक नायर निखिल नितिन नितीन निर्मला निलेश निशा नीता नीरज नीलम नीलेश नेहा पंकज पटेल पल्लवी पवार",
    "पांडे पांडेय पाटील पायल पूनम प्रणव प्रतीक प्रथमेश प्रदीप प्रमोद प्रवीण प्रशांत प्राची प्राजक्ता",
    "प्रियंका प्रिया प्रियांका प्रीति प्रीती फडके फरहान फातिमा बंसल बनर्जी बापट भट्ट भाटिया भिडे भोसले",
    "मंगेश मंजू मनीष मनीषा मनोज मयूर मल्होत्रा महाजन महेंद्र महेश माथुर माधव माधुरी मानसी मित्तल मिलिंद",
    "मिश्रा मीना मीनाक्षी मीरा मुकेश मुखर्जी मेघा मेहता मोनिका मोहन मोहम्मद मोहित यादव योगेश रजनी रमेश रवि",
    "रवी रवींद्र रश्मि रश्मी राकेश राजीव राजू राजेंद्र राजेश राठोड राठौड राधा राधिका रानडे रावत राहुल रितु",
    "रिया रीना रुपाली रूपाली रेड्डी रेणुका रोहन रोहिणी रोहित लता ललित लिमये वंदना वरुण वर्मा विक्रम विजय",
    "विनय विनोद विवेक वैभव वैशाली शंकर शरद शर्मा शालिनी शिंदे शिर्के शिल्पा शिवानी शीतल शुक्ला शुभम शुभांगी",
    "शेख शेट्टी शोभा श्रीवास्तव श्रुति श्रुती श्रेया श्वेता संगीता संजय संतोष संदीप सक्सेना सचिन सतीश समीर",
    "सरिता सलमा सलीम सविता साक्षी सायली साळुंखे सावंत सिद्दीकी सिद्धार्थ सिन्हा सिमरन सुजाता सुधा सुधीर",
    "सुनंदा सुनिता सुनीता सुनील सुप्रिया सुभाष सुमन सुमित सुरेखा सुरेश सुशीला सुषमा सुहास सूर्यवंशी सैनी",
    "सोनल सोनवणे सोनाली सोनिया सौरभ स्नेहल स्नेहा स्मिता स्वाति स्वाती हरप्रीत हरीश हुसैन हेमंत हेमा",
)
"""For a sentence with no cue. A name that is also an everyday word, such as आशा or Mark, is left out."""
_CASE_ENDING = re.compile(f"(?:ां|ं)?(?:{'|'.join(CASE_ENDINGS)})$")


def stem_of(key: str) -> str:
    """Without a Marathi case ending: पाटलांना is left as पाटल, and राहुलचा as राहुल."""
    return _CASE_ENDING.sub("", key) if key.endswith(CASE_ENDINGS) else key
