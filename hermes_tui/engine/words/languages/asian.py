"""Cues for Chinese, Japanese and Korean. They are found anywhere in a sentence, without regard to spaces."""

from .cues import RuleCues, openers, unspaced

CHINESE = RuleCues(
    name="Chinese",
    common="""从现在开始 从现在起 请记住 记住 以后 今后 一律 始终 统一 总是 永远 千万 必须 一定 用户 要求 我们 使用
        的 了 请 都 要 把 是 在 我 你 吧""",
    fillers=openers(
        """好的, 收到, 明白, 好, 嗯, 另外, 还有, 对了, 顺便, 然后, 现在, 接下来, 谢谢, 你好, 请, 麻烦你, 麻烦, 先,
        再, 那""",
        spaced=False,
    ),
    lasting=unspaced(
        """从现在, 從現在, 从今, 今后, 今後, ^以后, ^以後, 以后都, 往后, 记住, 記住, 牢记, 别忘, 不要忘, ^注意,
        ^规则, ^重要"""
    ),
    rules=unspaced(
        """^不要, 不要再, 别再, 别动, 别改, 别碰, 别用, ^不用, 不用再, 以后, 千万, 禁止, 严禁, 不准, 不许, ^必须,
        ^必須, 务必, 一定要, 一律, 始终, ^永远, ^永遠, 每次都要, 统一, 只能, 只用, 保持,
        默认, 都要, 都用, 避免, 叫我, 我喜欢, 我不喜欢, 我偏好, 过敏, 用中文, 用英文"""
    ),
    idioms=unspaced("不要紧, 别担心, 别客气, 不知道, 不明白, 能不能, 要不要, 可不可以, 不得不, 为什么, 每次都报错"),
    exceptions=unspaced("未经, 除非, 除了, 超过, 低于"),
    negations="不 别 別 勿 禁止 严禁 避免 没 无需",
)

JAPANESE = RuleCues(
    name="Japanese",
    common="""してください ください これからは これから 今後は 今後 必ず 常に 絶対に 絶対 ユーザー 覚えておいて
        します です ます する こと して は が を に で の と も へ""",
    fillers=openers(
        "はい, では, じゃあ, あと, それから, それと, ちなみに, ところで, 次に, まず, ありがとう, 了解", spaced=False
    ),
    lasting=unspaced("今後, これからは, 以降は, 以後, 今から, 覚えて, 忘れないで, 忘れずに, ^ルール, ^重要, ^注意"),
    rules=unspaced(
        """必ず, 常に, 決して, ないこと, ないように, 禁止, いけません, いけない, なくていい, たびに, 統一,
        のまま, 避けて, を使って, こと$, ようにして, と呼んで, 語で答え, 語で返, 必須,
        アレルギー, 絶対にしないで, 使わないで, 触らないで"""
    ),
    idioms=unspaced("気にしないで, 心配しないで, いつもありがとう, わからない, 分からない, ないです"),
    negations="ない ません 禁止 不可 だめ ダメ 避け せず",
)

KOREAN = RuleCues(
    name="Korean",
    common="앞으로 항상 반드시 절대로 절대 하세요 해주세요 주세요 합니다 입니다 사용자",
    fillers=openers("그리고, 그럼, 참고로, 이제", spaced=False),
    lasting=unspaced("앞으로, 이제부터, 지금부터, 기억해, 잊지 마"),
    rules=unspaced("항상, 반드시, 절대, 지 마, 지 말, 금지, 해야, 안 됩니다, 안 돼, 때마다, 유지"),
    idioms=unspaced("걱정하지 마, 신경 쓰지 마, 모르겠"),
    negations="마세요 말고 말_것 않 금지 없 지_마 안_됩 안_돼",
)
